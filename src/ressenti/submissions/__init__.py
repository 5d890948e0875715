"""Filling a card from a checkpoint, and rerunning a submission."""
