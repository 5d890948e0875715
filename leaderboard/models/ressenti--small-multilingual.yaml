format: 1
name: ressenti/small-multilingual
description: 'The recipe small-multilingual: the speech of ressenti/small-french and
  eleven more languages, for as many updates. It supports no claim about language.'
authors: The Ressenti authors
licence: CC BY-SA 4.0
data:
- name: commonvoice
  corpus: commonvoice
  language: [ar]
  kind: read
  hours: 0.09451
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [ca]
  kind: read
  hours: 0.1276
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [de]
  kind: read
  hours: 0.1182
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [en]
  kind: read
  hours: 0.1105
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [es]
  kind: read
  hours: 0.1101
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [fr]
  kind: read
  hours: 0.111
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [it]
  kind: read
  hours: 0.1162
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [nl]
  kind: read
  hours: 0.08514
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [pt]
  kind: read
  hours: 0.09933
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [ru]
  kind: read
  hours: 0.1228
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [tr]
  kind: read
  hours: 0.08823
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: commonvoice
  corpus: commonvoice
  language: [zh]
  kind: read
  hours: 0.1394
  licence: CC0
  credit: Ardila and others (2020), and Common Voice's volunteers
- name: asterisk-june
  language: [fr]
  kind: read
  hours: 0.3752
  licence: CC BY-SA 3.0
  credit: June Wallack, for Asterisk
- name: asterisk-armelle
  language: [fr]
  kind: read
  hours: 0.2407
  licence: BSD-style
  credit: Armelle Desjardins and Michel Gutierrez
recipe: small-multilingual
updates: 7500
