title: Synthetic clips in five emotions
language: zxx  # no language: it is babble
licence: CC0
credit: Synthesised by Ressenti
speech: synthetic
access: generated
generator: clips
telltale: '/voice1\d-(anger|fear|happiness|neutral|sadness)-[1-4]$'
synthetic: true
expected:
  items: 200
  speakers: 10
  classes: {anger: 40, fear: 40, happiness: 40, neutral: 40, sadness: 40}
  seconds: 300
polarity: {anger: negative, fear: negative, sadness: negative, neutral: neutral, happiness: positive}
digest: b9dd29cb39ab984413c09a4b1bbbb1c496410948e296d8a4c907051f01b140e8
