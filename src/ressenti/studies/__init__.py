"""Methods beyond the frozen score, each set beside its baseline: text, speakers, several corpora, fine-tuning."""
