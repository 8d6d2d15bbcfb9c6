# The demo: six generated corpora in their real layouts. Its numbers say nothing about real speech.
results: results/demo
shards: 1

corpora:
  grid: {generate: {}, ids: "{root}/test.txt"}
  lombard_grid: {generate: {}}
  tcd_timit: {generate: {}}
  roomreader: {generate: {}}
  lrs2: {generate: {}}
  lrs3: {generate: {}}

models:
  auto_avsr_tiny:
    family: auto_avsr
    train:
      data: {corpus: grid, ids: "{root}/train.txt", shards: 2}
      preset: tiny
  whisper_tiny: {family: whisper, checkpoint: openai/whisper-tiny, corpora: [grid, lombard_grid]}
  wav2vec2: {family: wav2vec2, checkpoint: facebook/wav2vec2-base-960h, corpora: [grid]}

conditions:
  white: {noise: white, snr: [0, 10], corpora: [grid], models: [auto_avsr_tiny]}
  frozen: {video: frozen, corpora: [grid], models: [auto_avsr_tiny]}
  swapped: {video: swapped, corpora: [grid], models: [auto_avsr_tiny]}
