title: RECOLA arousal
corpus: recola
kind: continuous
target: arousal
# Most holders lack the test ratings.
split: dev-as-test
