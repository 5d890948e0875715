title: VoxPopuli
language: mul
licence: CC0
credit: Wang and others (2021), and the European Parliament
citation: Wang and others. VoxPopuli. ACL 2021.
url: https://github.com/facebookresearch/voxpopuli
aliases: [VoxPopuli]
use: speech
speech: broadcast
access: open
obtain: Download it with its owners' scripts, and give the folder that holds raw_audios or unlabelled_data.
reader: voxpopuli
