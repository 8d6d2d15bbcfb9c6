# The demo: seven generated corpora in their real layouts. Its numbers say nothing about real speech.
results: results/demo
shards: 1

corpora:
  grid: {generate: {}, ids: "{root}/test.txt"}
  lombard_grid: {generate: {}}
  tcd_timit: {generate: {}}
  roomreader: {generate: {}}
  lrs2: {generate: {}}
  lrs3: {generate: {}}
  ava: {generate: {}} # a scene with two people

models:
  auto_avsr_tiny:
    family: auto_avsr
    train:
      data: &grid {corpus: grid, ids: "{root}/train.txt", shards: 2}
      preset: tiny
  whisper_tiny: {family: whisper, checkpoint: openai/whisper-tiny, corpora: [grid, lombard_grid]}
  wav2vec2: {family: wav2vec2, checkpoint: facebook/wav2vec2-base-960h, corpora: [grid]}

  lipsflow_tiny:
    family: lipsflow
    corpora: [grid]
    train: &tiny {data: *grid, preset: tiny, validation_share: 0.1} # enough clips to fix a speaker threshold
  lipsflow_1_step:
    <<: &steps {family: lipsflow, corpora: [grid], tables: [ablation_steps], trained_as: lipsflow_tiny}
    steps: 1
  lipsflow_10_steps: {<<: *steps, steps: 10}

  # Each of these is a training more: snakemake table_ablation_architecture table_ablation_loss --cores all
  rgb_ar:
    <<: &architecture {family: lipsflow, corpora: [grid], by_name: true, tables: [ablation_architecture]}
    train: {<<: *tiny, input: rgb, decoder: autoregressive}
  concat_ar: {<<: *architecture, train: {<<: *tiny, input: concat, decoder: autoregressive}}
  fused_ar: {<<: *architecture, train: {<<: *tiny, input: cross_attention, decoder: autoregressive}}
  fused_diffusion: {<<: *architecture, train: {<<: *tiny, input: cross_attention, decoder: diffusion}}
  fused_flow: {<<: *architecture, train: {<<: *tiny, input: cross_attention}}
  ce_only:
    <<: &loss {family: lipsflow, corpora: [grid], by_name: true, tables: [ablation_loss]}
    train: {<<: *tiny, decoder: direct, speaker_weight: 0, sentence_weight: 0}
  flow_only: {<<: *loss, train: {<<: *tiny, speaker_weight: 0, sentence_weight: 0}}
  with_speaker: {<<: *loss, train: {<<: *tiny, sentence_weight: 0}}
  two_stages: {<<: *loss, train: {<<: *tiny, stages: 2}}
  augmented: {<<: *loss, train: {<<: *tiny, stages: 2, augment: true}}

conditions:
  white: {noise: white, snr: [0, 10], corpora: [grid], models: [auto_avsr_tiny]}
  frozen: {video: frozen, corpora: [grid], models: [auto_avsr_tiny]}
  swapped: {video: swapped, corpora: [grid], models: [auto_avsr_tiny]}
  rapid_motion: {video: rapid_motion, corpora: [grid], models: [lipsflow_tiny]}
  low_light: {video: low_light, corpora: [grid], models: [lipsflow_tiny]}
  occlusion: {video: occlusion, corpora: [grid], models: [lipsflow_tiny]}
