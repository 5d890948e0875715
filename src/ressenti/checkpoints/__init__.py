"""Opening a fairseq file safely, its pretraining record, and conversion to transformers."""
