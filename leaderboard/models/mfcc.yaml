format: 1
name: mfcc
description: 24 mel-frequency cepstral coefficients, 30 ms every 10 ms. A baseline
  with nothing learned.
authors: Ressenti
licence: MIT
data: []
