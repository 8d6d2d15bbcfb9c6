# One GRID talker: trains the small LipsFlow on train.txt, and scores it on test.txt from events alone.
# The root holds s1/ and the two lists, with an id such as s1/bbaf2n on each line. To name another root:
#   snakemake --cores all --configfile config/lipsflow_talker.yaml --config corpora='{grid: {root: /data/s1}}'
results: results/lipsflow_talker
shards: 2

corpora:
  grid: {root: data/grid_s1, ids: "{root}/test.txt"}

models:
  lipsflow_small:
    family: lipsflow
    train:
      data: {corpus: grid, ids: "{root}/train.txt"}
      preset: small
  lipsflow_1_step: &steps {family: lipsflow, trained_as: lipsflow_small, tables: [ablation_steps], steps: 1}
  lipsflow_4_steps: {<<: *steps, steps: 4}
  lipsflow_10_steps: {<<: *steps, steps: 10}

conditions:
  rapid_motion: {video: rapid_motion, models: [lipsflow_small]}
  low_light: {video: low_light, models: [lipsflow_small]}
  occlusion: {video: occlusion, models: [lipsflow_small]}
  swapped: {video: swapped, models: [lipsflow_small]} # in the table fusion_probes
