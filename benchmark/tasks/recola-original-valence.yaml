title: RECOLA valence, original release
corpus: recola-original
kind: continuous
target: valence
# This release has no partition: its speakers are dealt into five folds.
