title: CMU-MOSEI sentiment
corpus: mosei
kind: value
target: sentiment
metric: mae
split: official
