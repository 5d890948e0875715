title: A linear layer and tanh on the last layer
kinds: [continuous]
network: {cell: none}
training: {seeds: [0, 1, 2], learning_rate: 1e-3, trace_batch: 8, epochs: 250, patience: 15, chunk_seconds: 30}
