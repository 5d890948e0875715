# What does the encoder gain by learning with the head? Needs EmoDB, and a GPU to take minutes.
title: Fine-tuning the encoder with its head
study: fine-tuning
task: emodb
model: facebook/wav2vec2-base-960h
pool_seconds: 0.2
encoder_learning_rate: 1e-4
training: {seeds: [0, 1], epochs: 40, patience: 10}
