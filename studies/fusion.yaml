# Do the words add to the voice? Needs IEMOCAP.
title: Audio, text and their fusions
study: fusion
task: iemocap
model: facebook/wav2vec2-base-960h
text: FacebookAI/roberta-base
methods: [concatenation, time-attention, modality-attention]
