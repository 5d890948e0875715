# How well does Whisper hear emotional speech? Without `text`, no head is trained. Needs RAVDESS.
title: Whisper's word error rate
study: transcripts
task: ravdess
whisper: [openai/whisper-tiny, openai/whisper-base, openai/whisper-small]
