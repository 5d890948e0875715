description: >-
  `base` on every language of your copies of MLS, Common Voice and VoxPopuli. The mix is this project's own, not a
  published one.
extends: base
temperature: 2  # a language with 100 times the hours is heard 10 times as often
data:
  - name: mls
  - name: commonvoice
  - name: voxpopuli
