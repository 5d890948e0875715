"""Waveform to layers x frames x width for every kind of model, and the feature cache."""
