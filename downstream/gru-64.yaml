title: A GRU of 64 units on the last layer
kinds: [categorical, value, continuous]
network: {cell: gru, widths: [64]}
training: {seeds: [0, 1, 2], learning_rate: 1e-3, batch: 32, trace_batch: 8, epochs: 250, patience: 15, chunk_seconds: 30}
