# LipsFlow: its five tables, with every model trained here. The event models of Table 1 read DVS-Lip's sensor events.
# DVS-Lip has no video and no speaker ids, so all that needs either runs on GRID, with simulated events.
# A training takes one GPU; `gpus: 4` under `train` gives it four, with the same batch.
results: results/lipsflow

corpora:
  dvs_lip: {root: data/dvs_lip, split: test}
  grid: {root: data/grid, speakers: &held_out [s1, s2, s20, s22]} # LipNet's unseen talkers

models:
  # Table 1
  mstp_dvs:
    family: mstp
    label: MSTP (DVS-Lip)
    <<: &sensor {corpora: [dvs_lip]}
    train: {data: &dvs_lip {corpus: dvs_lip, split: train, shards: 8}, preset: full, augment: true}
  snn_lip_dvs: {<<: *sensor, family: snn_lip, label: SNN-Lip, train: {data: *dvs_lip, preset: full, augment: true}}
  lipsflow_dvs:
    <<: *sensor
    family: lipsflow
    label: LipsFlow (DVS-Lip)
    train: {data: *dvs_lip, preset: compact} # compact has the stated 45.8 M parameters, and full the stated sizes

  # Tables 1 and 2
  auto_avsr_grid:
    family: auto_avsr
    label: Auto-AVSR
    corpora: [grid]
    modalities: [vo]
    train: {data: &grid {corpus: grid, except_speakers: *held_out, shards: 16}, preset: base}
  mstp_grid: {family: mstp, label: MSTP (GRID), corpora: [grid], train: {data: *grid, preset: full, augment: true}}
  lipsflow:
    family: lipsflow
    label: LipsFlow (GRID)
    corpora: [grid]
    train: &compact {data: *grid, preset: compact}

  # Table 3
  rgb_ar:
    <<: &architecture {family: lipsflow, corpora: [grid], tables: [ablation_architecture]}
    train: {<<: *compact, input: rgb, decoder: autoregressive}
  concat_ar: {<<: *architecture, train: {<<: *compact, input: concat, decoder: autoregressive}}
  fused_ar: {<<: *architecture, train: {<<: *compact, input: cross_attention, decoder: autoregressive}}
  fused_diffusion: {<<: *architecture, train: {<<: *compact, input: cross_attention, decoder: diffusion}}
  fused_flow: {<<: *architecture, train: {<<: *compact, input: cross_attention}}

  # Table 4. Its diffusion decoder reads events alone, as the flow decoder does.
  lipsflow_1_step:
    <<: &steps {family: lipsflow, corpora: [grid], tables: [ablation_steps]}
    label: "LipsFlow, 1 step"
    trained_as: lipsflow
    steps: 1
  lipsflow_4_steps: {<<: *steps, label: "LipsFlow, 4 steps", trained_as: lipsflow, steps: 4}
  lipsflow_10_steps: {<<: *steps, label: "LipsFlow, 10 steps", trained_as: lipsflow, steps: 10}
  diffusion: {<<: *steps, label: Diffusion variant, train: {<<: *compact, decoder: diffusion}, steps: 50}

  # Table 5. Its last row is `lipsflow`.
  ce_only:
    <<: &loss {family: lipsflow, corpora: [grid], tables: [ablation_loss]}
    train:
      <<: &single {<<: *compact, stages: 1, augment: false}
      decoder: direct
      speaker_weight: 0
      sentence_weight: 0
  flow_only: {<<: *loss, train: {<<: *single, speaker_weight: 0, sentence_weight: 0}}
  with_speaker: {<<: *loss, train: {<<: *single, sentence_weight: 0}}
  full_loss: {<<: *loss, train: *single}
  two_stages: {<<: *loss, train: {<<: *single, stages: 2}}

# Table 2. With AVA and your own transcripts and clip lists, name the lists here:
#   low_light: {ids: dark.txt, corpora: [ava]}
conditions:
  rapid_motion: {<<: &degraded {corpora: [grid], models: [auto_avsr_grid, mstp_grid, lipsflow]}, video: rapid_motion}
  low_light: {<<: *degraded, video: low_light}
  occlusion: {<<: *degraded, video: occlusion}
