format: 1
name: ressenti/small-untrained
description: 'The untrained twin of ressenti/small-french and ressenti/small-multilingual:
  their random weights before the first update.'
authors: The Ressenti authors
licence: MIT
data: []
recipe: small-french
updates: 0
