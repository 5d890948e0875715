format: 1
name: ressenti/small-french
description: 'The recipe small-french: 7,500 updates of 16 s, on
  one processor core. It shows that pretraining learns. So little speech, from so
  few voices, supports no claim about French.'
authors: The Ressenti authors
licence: CC BY-SA 4.0
data:
- name: commonvoice
  corpus: commonvoice
  language: [fr]
  kind: read
  hours: 0.111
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
recipe: small-french
updates: 7500
