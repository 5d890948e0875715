# Written by maintainers, with `ressenti verify --rerun --record`. A submission may not change it.
format: 1
reruns: []
