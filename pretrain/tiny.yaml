description: Under a minute on two cores. It runs the real code path, and is too small to be of other use.
extends: small
validation: 0.1
fairseq:
  model:
    conv_feature_layers: "[(32, 10, 5)] + [(32, 3, 2)] * 4 + [(32, 2, 2)] * 2"
    encoder_layers: 2
    encoder_embed_dim: 64
    encoder_ffn_embed_dim: 128
    conv_pos: 16
    conv_pos_groups: 4
    final_dim: 32
    latent_vars: 32
    latent_temp: [2.0, 0.5, 0.997]
    num_negatives: 10
    dropout: 0
    dropout_input: 0
    dropout_features: 0
  criterion:
    loss_weights: [0.1, 0]
  task:
    max_sample_size: 24000
  dataset:
    max_tokens: 96000
  optimization:
    max_update: 600
    update_freq: [1]
    lr: [0.002]
  lr_scheduler:
    warmup_updates: 40
  checkpoint:
    save_interval_updates: 150
    keep_interval_updates: -1
  common:
    log_interval: 10
