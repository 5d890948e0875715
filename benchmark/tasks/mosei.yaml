title: CMU-MOSEI polarity
corpus: mosei
kind: categorical
# The raters' mean sentiment is below 0, or it is not.
classes: [negative, non-negative]
split: official
