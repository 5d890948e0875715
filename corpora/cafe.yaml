title: Canadian French Emotional speech dataset
language: fr
licence: CC BY-NC-SA 4.0
credit: Gournay, Lahaie and Lefebvre (2018)
citation: Gournay, Lahaie and Lefebvre. A Canadian French Emotional Speech Dataset. ACM MMSys 2018.
url: https://zenodo.org/record/1478765
aliases: [CaFE]
speech: acted
access: open
download:
  url: https://zenodo.org/record/1478765/files/CaFE_48k.zip  # no checksum is known
telltale: '/[01]\d-([CDJNPST]-[12]|N)-[1-6]$'
reader: cafe
tested_on_real_copy: false
expected:
  items: 936
  speakers: 12
  classes: {anger: 144, disgust: 144, fear: 144, happiness: 144, neutral: 72, sadness: 144, surprise: 144}
  seconds: 4156
# The owners' naming scheme fixes every item, so this digest is derived from it and not from a copy.
digest: bf088e561ee2fd4797955c84aa13e8948cf14d73853a37dc2eb333f42fdbd972
polarity:
  anger: negative
  disgust: negative
  fear: negative
  sadness: negative
  neutral: neutral
  surprise: neutral
  happiness: positive
