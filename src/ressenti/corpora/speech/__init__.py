"""Readers of unlabelled speech, for pretraining.

Each `read(root)` streams its items, those of one file in a row, and decodes nothing: a corpus may have millions.
An item whose speaker is unknown has the empty name.
"""
