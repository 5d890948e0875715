title: SEWA arousal
corpus: sewa
kind: continuous
target: arousal
# Most holders lack the test ratings.
split: dev-as-test
