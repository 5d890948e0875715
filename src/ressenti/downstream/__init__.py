"""Probes and heads: arrays in, predictions out. Knows no corpus and no file."""
