title: RECOLA arousal, original release
corpus: recola-original
kind: continuous
target: arousal
# This release has no partition: its speakers are dealt into five folds.
