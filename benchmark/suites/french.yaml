title: French
description: RECOLA, AlloSat, CaFE and GEMEP.
tasks:
  - recola-arousal
  - recola-valence
  - allosat
  - cafe
  - gemep
