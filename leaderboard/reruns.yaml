# Written by maintainers, with `ressenti verify --rerun --record`. A submission may not change it.
format: 1
reruns:
- model: egemaps
  task: emodb
  protocol: linear
  result: 248d3295db44021619b55ebc635bd5b5f26e532e44a2b01b29c8d3b16c03602f
  score: 0.6083993525090171
  date: '2027-01-01'
  device: cpu
- model: egemaps
  task: ravdess
  protocol: linear
  result: b20cbeca308540e5fb569c9cb96af449f2230e6e1c5683da8547cefdfba39d8b
  score: 0.439453125
  date: '2027-01-01'
  device: cpu
- model: facebook/wav2vec2-base-960h
  task: emodb
  protocol: gru-64
  result: 87eda540c30701ab2144e09c25cea5f26a8aeb0d42ab516784351cf3e9be26d0
  score: 0.46969669014639176
  date: '2027-01-01'
  device: cpu
- model: facebook/wav2vec2-base-960h
  task: emodb
  protocol: linear
  result: 4a823a50bec277499ec0a5a32fa0b5ab5bc8cc26b5f18f9e9fa9529b7f5c5722
  score: 0.9046000625836523
  date: '2027-01-01'
  device: cpu
- model: facebook/wav2vec2-base-960h
  task: ravdess
  protocol: gru-64
  result: 81a9c436e254a9af335c0a893d62c7abade2d08f983921a423d0159eab3282f4
  score: 0.3975694444444444
  date: '2027-01-01'
  device: cpu
- model: facebook/wav2vec2-base-960h
  task: ravdess
  protocol: linear
  result: 94709e4e135d15223e516f864265d4453024ab071b608a80bbe89f7de6ef01c1
  score: 0.7526041666666667
  date: '2027-01-01'
  device: cpu
- model: mel
  task: emodb
  protocol: gru-64
  result: e80a4b7b430214c2eee023f411623b8387c31b0b58327a8e538be5d80f0c513c
  score: 0.4825074660113023
  date: '2027-01-01'
  device: cpu
- model: mel
  task: emodb
  protocol: linear
  result: f336c0f543537ac77d1aed9a8094d9512048ce93cb1fdcac09c4e460bb8ed003
  score: 0.5124220339927178
  date: '2027-01-01'
  device: cpu
- model: mel
  task: ravdess
  protocol: gru-64
  result: 55f8838c72a795fc5bc7db27a9078c872dcc2bc10f58455eb50242327b901e32
  score: 0.38715277777777785
  date: '2027-01-01'
  device: cpu
- model: mel
  task: ravdess
  protocol: linear
  result: 8f232210d1d051effb2ae990d19a5c50a7db0554c3322658273dba76b7c4f554
  score: 0.40299479166666674
  date: '2027-01-01'
  device: cpu
- model: mfcc
  task: emodb
  protocol: linear
  result: 27db08989face5610a78e4cb0001954e06efab5b539854cbefc53200a1f330a9
  score: 0.6009144321635894
  date: '2027-01-01'
  device: cpu
- model: mfcc
  task: ravdess
  protocol: linear
  result: 73e5390e78477c528a2797498d20287839cf485c52e5b92292990fc0b447e82d
  score: 0.376953125
  date: '2027-01-01'
  device: cpu
- model: openai/whisper-base
  task: emodb
  protocol: linear
  result: 8d017298909f2965de173d4f194e84e30dc693892a3f27ad610c9e4c8c196db6
  score: 0.9224869266280636
  date: '2027-01-01'
  device: cpu
- model: openai/whisper-base
  task: ravdess
  protocol: linear
  result: bf3d581fade39b9b3c97ed5b6414e43e5b751ec9bad7e50ab1729f131c679ea4
  score: 0.7662760416666666
  date: '2027-01-01'
  device: cpu
- model: openai/whisper-small
  task: emodb
  protocol: linear
  result: d7ac3f668efcf2c5fcd997a2d0ea874865e6856121d6128c7c13a451ddddb2a3
  score: 0.9565345179949217
  date: '2027-01-01'
  device: cpu
- model: openai/whisper-small
  task: ravdess
  protocol: linear
  result: 704131190acd21673145e86ad51fa0eb19bb1f3926bbcf5aab6a8f91b1237641
  score: 0.7825520833333334
  date: '2027-01-01'
  device: cpu
- model: openai/whisper-tiny
  task: emodb
  protocol: linear
  result: adf69f98bb18581889dcacc634ddbc1a9d7a19db38ff07d5947291a81e052411
  score: 0.9073068116020288
  date: '2027-01-01'
  device: cpu
- model: openai/whisper-tiny
  task: ravdess
  protocol: linear
  result: 26b821ddcffc0af49b1b2e60209bc3319f1229b7841b516df5ba7a48f8bfb1f0
  score: 0.7493489583333333
  date: '2027-01-01'
  device: cpu
- model: ressenti/small-french
  task: emodb
  protocol: linear
  result: 2e8590a797dc80059bd2ec91d5bb73cd782cf6d12b52499a6514b9b7554577cd
  score: 0.7128830390989288
  date: '2027-01-01'
  device: cpu
- model: ressenti/small-french
  task: ravdess
  protocol: linear
  result: de6dc1472ef56f28a2cc4f92535f9ec29607f871acc1bb32a820b37f88edbfc2
  score: 0.5260416666666667
  date: '2027-01-01'
  device: cpu
- model: ressenti/small-multilingual
  task: emodb
  protocol: linear
  result: f1a7c2af40f9eaaa384d7db050d9c1e6ba776880fd9b478eb214ab88d7a2c43b
  score: 0.7301103161367674
  date: '2027-01-01'
  device: cpu
- model: ressenti/small-multilingual
  task: ravdess
  protocol: linear
  result: 9efcf6b7c83b3911a631993029709f6af39b4a7bd8ba110f94fd383272fd4ab9
  score: 0.49153645833333337
  date: '2027-01-01'
  device: cpu
- model: ressenti/small-untrained
  task: emodb
  protocol: linear
  result: 29a072a1cb077fc43e25eb7748978a04c57740e762e177fb6abcca76b3cd8970
  score: 0.48650353081018816
  date: '2027-01-01'
  device: cpu
- model: ressenti/small-untrained
  task: ravdess
  protocol: linear
  result: 995d92599d1ec0641a5421a025e5028263bde111302169406eff2da334e490d0
  score: 0.31184895833333337
  date: '2027-01-01'
  device: cpu
