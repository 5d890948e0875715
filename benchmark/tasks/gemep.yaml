title: GEMEP
corpus: gemep
kind: categorical
# The twelve emotions that all ten actors portray.
classes: [amusement, anger, despair, fear, interest, irritation, joy, pleasure, pride, relief, sadness, worry]
folds: [["01", "02"], ["03", "06"], ["04", "07"], ["05", "09"], ["08", "10"]]
published: {dev: ["05", "09"], test: ["08", "10"]}
