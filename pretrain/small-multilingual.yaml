description: "`small-french` with Common Voice's other languages added, for as many updates of the same size."
extends: small-french
data:
  - name: commonvoice
    weight: 2
  - name: asterisk-june
    language: fr
    kind: read
    speakers: one
    licence: CC BY-SA 3.0
    credit: June Wallack, for Asterisk
  - name: asterisk-armelle
    language: fr
    kind: read
    speakers: one
    licence: BSD-style
    credit: Armelle Desjardins and Michel Gutierrez
