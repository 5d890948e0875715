format: 1
title: Alisamir, fine-tuned
source: >-
  Alisamir: Machine Learning of Emotional Expressions In the Wild from Acoustic Signals and Text,
  thesis, Université Grenoble Alpes, 2023, table 5.3
url: https://theses.hal.science/tel-04336999
method: The encoder is fine-tuned on one corpus, not frozen, and one speaker is left out at a time.
metric: uar
decimals: 1
figures:
  cafe: {W2V2-XLSR-56: 77.2}
  emodb: {W2V2-XLSR-56: 90.5}
  gemep: {W2V2-XLSR-56: 55.8}
  ravdess: {W2V2-XLSR-56: 82.2}
