title: Full battery
description: Thirteen tasks on nine corpora, continuous and categorical.
tasks:
  - recola-arousal
  - recola-valence
  - allosat
  - sewa-arousal
  - sewa-valence
  - sewa-liking
  - cafe
  - gemep
  - emodb
  - ravdess
  - iemocap
  - mosei
  - mosei-sentiment
