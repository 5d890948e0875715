title: Core
description: The battery without CaFE and GEMEP, on which several French models were pretrained.
tasks:
  - recola-arousal
  - recola-valence
  - allosat
  - sewa-arousal
  - sewa-valence
  - sewa-liking
  - emodb
  - ravdess
  - iemocap
  - mosei
  - mosei-sentiment
