title: Multilingual LibriSpeech
language: mul
licence: CC BY 4.0
credit: Pratap, Xu, Sriram, Synnaeve and Collobert (2020), and LibriVox's readers
citation: "Pratap, Xu, Sriram, Synnaeve and Collobert. MLS: A Large-Scale Multilingual Dataset for Speech Research. 2020."
url: https://www.openslr.org/94/
aliases: [MLS, Multilingual LibriSpeech]
use: speech
speech: read
access: open
obtain: Download the languages that you want from OpenSLR, and unpack them into one folder.
reader: mls
