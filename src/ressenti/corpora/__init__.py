"""Audio in, and corpora read into one table of items."""
