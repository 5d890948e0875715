# Does fine-tuning gain within a corpus, and lose across corpora? Needs EmoDB and the Geneva set.
title: Fine-tuning our distilled model on two corpora
study: fine-tuning
tasks: [emodb, geneva]
model: ressenti/student-multilingual
pool_seconds: 0.2
training: {epochs: 5, batch: 8}  # small batches give 300 updates in the few epochs that a CPU can afford
umap: false
