format: 1
name: facebook/wav2vec2-base-960h
description: wav2vec 2.0 Base, pretrained on LibriSpeech and then fine-tuned on the
  same 960 hours for speech recognition.
authors: Baevski, Zhou, Mohamed, Auli (Facebook AI)
licence: Apache-2.0
url: https://huggingface.co/facebook/wav2vec2-base-960h
paper: https://arxiv.org/abs/2006.11477
data:
- name: LibriSpeech
  language: [en]
  kind: read
  hours: 960.0
  licence: CC BY 4.0
  credit: Panayotov, Chen, Povey, Khudanpur, ICASSP 2015
