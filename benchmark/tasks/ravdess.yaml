title: RAVDESS
corpus: ravdess
kind: categorical
classes: [anger, calm, disgust, fear, happiness, neutral, sadness, surprise]
# EmoBox's folds, so that scores can stand beside its table.
folds:
  - ["01", "11", "20", "21"]
  - ["04", "10", "12", "14"]
  - ["08", "09", "19", "23"]
  - ["03", "05", "07", "24"]
  - ["02", "15", "16", "18"]
  - ["06", "13", "17", "22"]
published: {dev: ["19", "20", "21"], test: ["22", "23", "24"]}
tested: {linear: 1440, published: 180}
