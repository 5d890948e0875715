title: SEWA liking
corpus: sewa
kind: continuous
target: liking
# Most holders lack the test ratings.
split: dev-as-test
