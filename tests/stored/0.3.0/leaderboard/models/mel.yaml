format: 1
name: mel
description: 80 log-mel bands, 25 ms every 10 ms. A baseline with nothing learned.
authors: Ressenti
licence: MIT
data: []
