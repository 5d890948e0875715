title: Demo arousal (synthetic)
corpus: demo-trace
kind: continuous
tested: {linear: 10, published: 2}
