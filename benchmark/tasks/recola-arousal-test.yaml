title: RECOLA arousal, test partition
corpus: recola
kind: continuous
target: arousal
split: official
