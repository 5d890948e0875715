title: Open
description: The corpora that anyone can download, with no agreement to sign.
tasks:
  - cafe
  - emodb
  - ravdess
