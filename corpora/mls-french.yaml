title: Multilingual LibriSpeech, French
language: fr
licence: CC BY 4.0
credit: Pratap, Xu, Sriram, Synnaeve and Collobert (2020), and LibriVox's readers
citation: "Pratap, Xu, Sriram, Synnaeve and Collobert. MLS: A Large-Scale Multilingual Dataset for Speech Research. 2020."
url: https://www.openslr.org/94/
aliases: [MLS French]
use: speech
speech: read
access: open
download:
  url: https://dl.fbaipublicfiles.com/mls/mls_french.tar.gz
  bytes: 64474642518
reader: mls
