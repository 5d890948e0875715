title: LeBenchmark
description: The corpora of LeBenchmark's emotion tasks.
tasks:
  - recola-arousal
  - recola-valence
  - allosat
