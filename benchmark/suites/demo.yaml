title: Demo (synthetic)
description: Generated speech, to try the pipeline. Its scores say nothing about real speech.
tasks:
  - demo
  - demo-trace
