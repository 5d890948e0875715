title: CaFE
corpus: cafe
kind: categorical
classes: [anger, disgust, fear, happiness, neutral, sadness, surprise]
# EmoBox's folds, so that scores can stand beside its table.
folds: [["01", "07", "08", "10"], ["02", "04", "09", "12"], ["03", "05", "06", "11"]]
published: {dev: ["09", "10"], test: ["11", "12"]}
tested: {linear: 936, published: 156}
