# One GRID talker: trains the small Auto-AVSR on train.txt, and scores it and two audio models on test.txt.
# The root holds s1/ and the two lists, with an id such as s1/bbaf2n on each line. To name another root:
#   snakemake table_grid --cores all --configfile config/grid_talker.yaml --config corpora='{grid: {root: /data/s1}}'
results: results/grid_talker
shards: 2

corpora:
  grid: {root: data/grid_s1, ids: "{root}/test.txt"}

models:
  auto_avsr_small:
    family: auto_avsr
    train:
      data: {corpus: grid, ids: "{root}/train.txt"}
      preset: small
  whisper_tiny: {family: whisper, checkpoint: openai/whisper-tiny}
  wav2vec2: {family: wav2vec2, checkpoint: facebook/wav2vec2-base-960h}
