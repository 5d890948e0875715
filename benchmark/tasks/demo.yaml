title: Demo emotions (synthetic)
corpus: demo
kind: categorical
classes: [anger, fear, happiness, neutral, sadness]
tested: {linear: 200, published: 40}
