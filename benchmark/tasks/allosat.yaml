title: AlloSat satisfaction
corpus: allosat
kind: continuous
target: satisfaction
split: official
