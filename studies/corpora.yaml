# Does one head for two corpora beat a head for each, and carry over between them? Needs EmoDB and RAVDESS.
title: One head for several corpora
study: corpora
tasks: [emodb, ravdess]
model: facebook/wav2vec2-base-960h
pool_seconds: 0.2  # so that it runs on a CPU; the published heads read every frame
