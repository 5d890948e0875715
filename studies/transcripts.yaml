# What does a head lose when Whisper writes its text? Needs IEMOCAP.
title: Human against automatic transcripts
study: transcripts
task: iemocap
whisper: openai/whisper-small
text: FacebookAI/roberta-base
model: facebook/wav2vec2-base-960h
