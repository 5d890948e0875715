description: wav2vec 2.0 base (95M parameters), with fairseq's published settings.
fairseq:
  model:
    encoder_layers: 12
    encoder_embed_dim: 768
    encoder_ffn_embed_dim: 3072
    encoder_attention_heads: 12
    quantize_targets: true
    final_dim: 256
    latent_temp: [2.0, 0.5, 0.999995]
    encoder_layerdrop: 0.05
    dropout_input: 0.1
    dropout_features: 0.1
    feature_grad_mult: 0.1
  task:
    normalize: false
    min_sample_size: 32000
    max_sample_size: 250000
  criterion:
    loss_weights: [0.1, 10]
  dataset:
    max_tokens: 1400000
    num_workers: 6
  optimization:
    max_update: 400000
    update_freq: [64]  # batches in an update, over all devices
    lr: [0.0005]
  optimizer:
    adam_betas: [0.9, 0.98]
    adam_eps: 1e-6
    weight_decay: 0.01
  lr_scheduler:
    warmup_updates: 32000
  checkpoint:
    save_interval_updates: 1000
    keep_interval_updates: 1
    keep_interval_updates_pattern: 25000
  common:
    log_interval: 20
