title: Four bidirectional LSTMs on the last layer
kinds: [continuous]
network: {cell: lstm, widths: [200, 64, 32, 32], bidirectional: true, rate: steps, tanh: false}
training: {seeds: [0, 1, 2], learning_rate: 1e-3, trace_batch: 15, epochs: 500, patience: null, chunk_seconds: null}
