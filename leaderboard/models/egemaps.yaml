format: 1
name: egemaps
description: The low-level descriptors of the extended Geneva Minimalistic Acoustic
  Parameter Set, computed by openSMILE. A baseline with nothing learned.
authors: Eyben et al. (eGeMAPS); audEERING (openSMILE)
licence: audEERING Research License
url: https://github.com/audeering/opensmile-python
data: []
