description: >-
  `small` on the little open French speech that is quick to get, for about 40 minutes of one core. It shows that
  pretraining learns. So few voices support no claim about French.
extends: small
validation: 0.15
data:
  - name: commonvoice
    languages: [fr]
    weight: 2  # dozens of voices, against one in each of the others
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
fairseq:
  # So short a run gains more from many small updates than from dropout.
  model:
    dropout: 0.05
    dropout_input: 0
    latent_temp: [2.0, 0.5, 0.9998]
  task:
    max_sample_size: 48000
  dataset:
    max_tokens: 256000
    validate_interval_updates: 500
  optimization:
    max_update: 7500
  lr_scheduler:
    warmup_updates: 400
  checkpoint:
    keep_interval_updates: -1
  common:
    log_interval: 50
