title: RECOLA valence
corpus: recola
kind: continuous
target: valence
# Most holders lack the test ratings.
split: dev-as-test
