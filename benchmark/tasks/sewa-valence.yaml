title: SEWA valence
corpus: sewa
kind: continuous
target: valence
# Most holders lack the test ratings.
split: dev-as-test
