description: >-
  `small` on the little open French speech that is quick to get, in batches sized for a GPU. It shows that pretraining
  learns. So few voices support no claim about French.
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
  # Under an hour of speech is heard hundreds of times, hence more dropout and decay than in `small`.
  model:
    dropout: 0.15
    attention_dropout: 0.1
    encoder_layerdrop: 0.05
    latent_temp: [2.0, 0.5, 0.99985]
  optimizer:
    weight_decay: 0.05
  dataset:
    max_tokens: 2048000
    validate_interval_updates: 500
  optimization:
    max_update: 10000
  lr_scheduler:
    warmup_updates: 800
  checkpoint:
    save_interval_updates: 2000
    keep_interval_updates: -1
  common:
    log_interval: 50
