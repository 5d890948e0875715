"""Segmenting, mixing, the fairseq plug-in, launching and watching a run."""
