title: Ridge regression on every layer
kinds: [categorical, value, continuous]
ridge:
  log_penalties: [-3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2]
  windows: [0.5, 1, 2, 4, 8]
  delays: [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5]
  groups: 20
  search: {layers: 4, groups: 5, spacing: 0.5}
