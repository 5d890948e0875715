description: A model of 2M parameters, for a laptop. Its norms are those of `large`, which bear a high learning rate.
extends: base
validation: 0.05
fairseq:
  model:
    conv_feature_layers: "[(32, 10, 5)] + [(64, 3, 2)] * 2 + [(128, 3, 2)] * 2 + [(128, 2, 2)] * 2"
    extractor_mode: layer_norm
    conv_bias: true
    layer_norm_first: true
    encoder_layers: 4
    encoder_embed_dim: 192
    encoder_ffn_embed_dim: 768
    encoder_attention_heads: 4
    conv_pos: 32
    conv_pos_groups: 8
    final_dim: 128
    latent_vars: 64
    latent_temp: [2.0, 0.5, 0.99993]
    num_negatives: 50
    mask_length: 5
    mask_prob: 0.5
    encoder_layerdrop: 0
    attention_dropout: 0
    feature_grad_mult: 1
  task:
    normalize: true
    min_sample_size: 16000
    max_sample_size: 64000
  criterion:
    loss_weights: [0.3, 0]  # at the published 0.1, batches this small let the codebook collapse
  dataset:
    max_tokens: 512000
  optimization:
    max_update: 20000
    update_freq: [1]
    lr: [0.001]
    clip_norm: 10
  lr_scheduler:
    warmup_updates: 1600
  checkpoint:
    keep_interval_updates_pattern: 4000
