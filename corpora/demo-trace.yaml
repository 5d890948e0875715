title: Synthetic recordings with a made-up trace of arousal
language: zxx  # no language: it is babble
licence: CC0
credit: Synthesised by Ressenti
speech: synthetic
access: generated
generator: traces
telltale: '/demo-trace/audio/voice2\d$'
synthetic: true
expected: {items: 10, speakers: 10, seconds: 300}
digest: 4e6450bc00050fd3cb13cf73f0279c752572b000c32de1a92aa938400367fd64
