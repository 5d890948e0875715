# The same question along a call. Needs AlloSat, whose words Whisper gives with their times.
title: Audio, text and their fusions along a recording
study: fusion
task: allosat
model: facebook/wav2vec2-base-960h
text: almanach/camembert-base
whisper: openai/whisper-small
methods: [features, decisions]
