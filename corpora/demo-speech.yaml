title: Synthetic babble to pretrain on, in other voices than the demo's tasks
language: zxx  # no language: it is babble
licence: CC0
credit: Synthesised by Ressenti
speech: synthetic
access: generated
generator: speech
synthetic: true
use: speech
expected: {items: 200, speakers: 10, seconds: 590}
