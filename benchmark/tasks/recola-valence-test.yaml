title: RECOLA valence, test partition
corpus: recola
kind: continuous
target: valence
split: official
