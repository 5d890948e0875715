title: Remote Collaborative and Affective Interactions, original release with six raters
language: fr
licence: The owners' agreement
credit: Ringeval, Sonderegger, Sauer and Lalanne (2013)
citation: >-
  Ringeval, Sonderegger, Sauer and Lalanne. Introducing the RECOLA Multimodal Corpus of Remote Collaborative and
  Affective Interactions. IEEE FG 2013.
aliases: [RECOLA]
speech: spontaneous
access: agreement
obtain: Sign the RECOLA agreement, then unpack its audio recordings and its annotation into one folder.
telltale: '/RECOLA-Audio-recordings/P\d\d$'
reader: recola_original
tested_on_real_copy: false
expected: {items: 23, speakers: 23, seconds: 6900, confirmed: false}
