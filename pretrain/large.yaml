description: wav2vec 2.0 large (317M parameters), with fairseq's published settings.
extends: base
fairseq:
  model:
    encoder_layers: 24
    encoder_embed_dim: 1024
    encoder_ffn_embed_dim: 4096
    encoder_attention_heads: 16
    extractor_mode: layer_norm
    conv_bias: true
    layer_norm_first: true
    final_dim: 768
    latent_temp: [2.0, 0.1, 0.999995]
    encoder_layerdrop: 0
    dropout: 0
    attention_dropout: 0
    dropout_input: 0
    dropout_features: 0
    feature_grad_mult: 1
  task:
    normalize: true
    max_sample_size: 320000
  criterion:
    loss_weights: [0.1, 0]
  dataset:
    max_tokens: 1200000
    batch_size: 4
  optimization:
    max_update: 1000000
    update_freq: [128]
    lr: [0.005]
  checkpoint:
    keep_interval_updates_pattern: 100000
