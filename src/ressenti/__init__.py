"""Pretrain wav2vec 2.0, score frozen speech models on emotion, and rank them."""
