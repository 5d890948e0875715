# Does a head gain by also reading what a speaker classifier hears? Needs RAVDESS.
title: Speaker-aware heads
study: speakers
task: ravdess
model: facebook/wav2vec2-base-960h
methods: [separate, joint]  # add fine-tuned on a GPU
pool_seconds: 0.2  # so that it runs on a CPU; the published heads read every frame
