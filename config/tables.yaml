# The built-in tables. A config declares its own in the same way, under `tables:`; see docs/tables.md.

overview:
  caption: WER (%) of every model and modality on every corpus
  every_model: true
  stub: [Model, Modality]
  rows: &models_and_modalities [{each: model, then: [{each: modality}]}]
  columns: [{each: corpus}]

datasets:
  caption: The corpora, counted from the data
  notes: ["In LRS2 and LRS3, each source video counts as a speaker."]
  stub: [Corpus]
  rows: [{each: corpus}]
  columns: [{measure: hours}, {measure: utterances}, {measure: speakers}, {measure: speech}]

lrs:
  caption: WER (%) on LRS2 and LRS3
  stub: [Model]
  rows: &models [{each: model}]
  columns:
    - {label: LRS2, corpus: lrs2, each: modality}
    - {label: LRS3, corpus: lrs3, each: modality}

grid:
  caption: WER (%) on GRID
  select: {corpus: grid}
  <<: &fusion
    notes: ["Δ is positive where video helps."]
    stub: [Model]
    rows: *models
    columns:
      - {each: modality}
      - {label: Δ (AO−AV), difference: [{modality: ao}, {modality: av}]}

grid_errors:
  caption: Examples of errors on GRID
  notes: ["For each model, the first four utterances with an error, in an order seeded by their ids."]
  select: {corpus: grid}
  examples: {count: 4, seed: 0}
  stub: [Model, Utterance]
  rows: *models
  columns: [{modality: ao}, {modality: vo}]

lombard:
  caption: WER (%) on Lombard GRID, both views pooled
  select: {corpus: lombard_grid}
  <<: *fusion

lombard_angle:
  caption: WER (%) on Lombard GRID from the front (0°) and in profile (90°)
  select: {corpus: lombard_grid}
  stub: [Model]
  rows: *models
  columns:
    - each: modality
      then: [{label: 0°, where: {angle: 0}}, {label: 90°, where: {angle: 90}}]

angle:
  caption: WER (%) on TCD-TIMIT by camera angle
  notes: ["Δ is the absolute gap between the angles. Below zero, its interval reverses their order."]
  select: {corpus: tcd_timit}
  stub: [Model, Modality]
  rows: *models_and_modalities
  columns:
    - label: Lipspeakers
      where: {group: lipspeaker}
      then: &angles
        - {label: 0°, where: {angle: 0}}
        - {label: 30°, where: {angle: 30}}
        - {label: Δ, absolute: true, difference: [{where: {angle: 0}}, {where: {angle: 30}}]}
    - {label: Volunteers, where: {group: volunteer}, then: *angles}

articulation:
  caption: WER (%) on TCD-TIMIT for lipspeakers (LS), volunteers (V) and matched volunteers (MV), both angles pooled
  notes: ["MV has one clip of a female volunteer for each lipspeaker clip: same sentence and camera, nearest length."]
  select: {corpus: tcd_timit}
  stub: [Model, Modality]
  rows: *models_and_modalities
  columns:
    - {label: LS, where: &lipspeakers {group: lipspeaker}}
    - {label: V, where: {group: volunteer}}
    - {label: MV, where: &matched {group: volunteer, matched: true}}
    - {label: Δ (LS−MV), difference: [{where: *lipspeakers}, {where: *matched}]}

matched_pairs:
  caption: The volunteer clip that is matched with each lipspeaker clip of TCD-TIMIT
  select: {corpus: tcd_timit, measure: utterances}
  list: {matched_with: Lipspeaker clip}
  stub: [Group, Clip]
  rows:
    - {label: Matched volunteers, where: {matched_with: {present: true}}}
    - {label: Unmatched lipspeakers, where: {group: lipspeaker, matched: false}}
  columns: [{label: Clips}]

roomreader:
  caption: WER (%) on RoomReader-AV
  select: {corpus: roomreader}
  <<: *fusion

easy_hard:
  caption: WER (%) on the Easy and Hard subsets of RoomReader-AV
  select: {corpus: roomreader}
  stub: [Model]
  rows: *models
  columns:
    - {label: Easy (≥ 2 s), where: {seconds: {from: 2}}, each: modality}
    - {label: Hard (< 2 s), where: {seconds: {below: 2}}, each: modality}

scaling:
  caption: Video-only WER (%) on each corpus, by model and amount of training data
  select: {modality: vo}
  stub: [Corpus]
  rows: [{measure: training_hours}, {each: corpus}]
  columns: *models

resources:
  caption: What decoding took
  notes: ["RTF is decoding time over clip time, in batches, without loading the model."]
  every_model: true
  stub: [Model, Modality]
  rows: *models_and_modalities
  columns: [{measure: parameters}, {measure: peak_memory}, {measure: real_time_factor}, {measure: device}]

coverage:
  caption: What became of each corpus's clips
  notes: ["Faceless clips are scored, on blank frames. The table of exclusions lists what is not scored."]
  every_model: true
  stub: [Corpus, Model, Modality]
  rows: [{each: corpus, then: *models_and_modalities}]
  columns:
    - {measure: expected}
    - {measure: utterances, label: Scored}
    - {measure: excluded}
    - {measure: faceless}
    - {measure: face_lost}
    - {measure: by_key_points}
    - {measure: talker_guessed}
    - {measure: damaged}
    - {measure: empty_references}
    - {measure: truncated}
    - {measure: repeats}

exclusions:
  caption: The clips that no model is scored on
  select: {measure: excluded, where: {excluded: {present: true}}}
  list: {excluded: Reason}
  stub: [Corpus, Clip]
  rows: [{each: corpus}]
  columns: [{label: Clips}]

fusion_probes:
  caption: WER (%) with disturbed video
  notes: ["Δ is the change from undisturbed video. A model that falls back on audio changes in VO, and not in AV."]
  stub: [Model, Video]
  rows: [{each: model, then: [{each: probe}]}]
  columns:
    - label: VO
      modality: vo
      then: &probe
        - {label: Clean, condition: clean}
        - {label: Disturbed}
        - {label: Δ, difference: [{}, {condition: clean}]}
    - {label: AV, modality: av, then: *probe}
    - {modality: ao}

# LipsFlow's tables. Their rows go by what a model is, not by its name.

events_benchmark:
  caption: Lip reading from events and from frames; error rates and accuracy in percent
  notes:
    - Δ is WER minus LipsFlow's. RTF is latency over the length of the clip.
    - >-
      The quoted methods are not run here. Their figures are the LipsFlow paper's, with no device or viseme map named,
      and are not comparable with the rest; the table of published figures has notes on them.
  select: {modality: vo}
  stub: [Corpus, Model]
  rows:
    - each: corpus
      then:
        - {each: model, having: {reads_events: [false, null]}, supporting: true}
        - {each: model, having: {reads_events: true}}
    - {label: "Quoted (DVS-Lip)", quotes: {LipsFlow 1: [vatlm, raven, synthvsr, cmavsr, lipgen]}}
  columns:
    - {measure: input}
    - {measure: wer}
    - label: Δ
      difference: [{}, {having: &two_steps {family: lipsflow, decoder: &flow [flow, null], steps: [2, null]}}]
    - {measure: ver}
    - {measure: word_accuracy}
    - {measure: latency_rtf}
    - &latency
      label: Latency (ms)
      then: [{label: model, measure: latency}, {label: with preprocessing, measure: full_latency}]
    - {measure: parameters}

robustness:
  caption: WER (%) on degraded video
  notes:
    - Δ is the change from the clean clips of the same corpus, in points.
    - Events that are simulated from video have its blur and its dynamic range, and not a sensor's.
  select: {modality: vo}
  stub: [Corpus, Model]
  rows: [{each: corpus, then: *models}]
  columns:
    - {measure: input, supporting: true}
    - {label: Clean, supporting: true}
    - {each: degradation, then: [{measure: wer}, {label: Δ, difference: [{}, {condition: clean}]}]}

ablation_architecture:
  caption: LipsFlow with other inputs and decoders; error rates in percent
  notes: ["Δ is WER minus that of (e). AR is autoregressive."]
  select: {modality: vo}
  stub: [Corpus, Variant, Fusion, Decoder]
  rows:
    - each: corpus
      then:
        - label: [(a) Visual only, None, AR]
          having: {family: lipsflow, input: rgb, decoder: autoregressive}
        - label: [(b) Naive fusion, Concatenation, AR]
          having: {family: lipsflow, input: concat, decoder: autoregressive}
        - label: [(c) Neuromorphic branch, Cross-attention, AR]
          having: {family: lipsflow, input: cross_attention, decoder: autoregressive}
        - label: [(d) Diffusion variant, Cross-attention, Diffusion]
          having: {family: lipsflow, input: cross_attention, decoder: diffusion}
        - label: [(e) LipsFlow, Cross-attention, Flow]
          having: &fused {<<: *two_steps, input: cross_attention}
        - label: [(f) Events only, None, Flow]
          having: &on_events {<<: *two_steps, input: events}
          supporting: true
  columns:
    - {measure: model}
    - {measure: input}
    - {measure: wer}
    - {label: Δ, difference: [{}, {having: *fused}]}
    - {measure: ver}
    - {measure: parameters}

ablation_steps:
  caption: LipsFlow's WER (%) and speed by the number of steps of its decoder
  notes: ["Δ is WER minus that with two flow steps. The speed-up is against the diffusion decoder, encoder included."]
  select: {modality: vo}
  stub: [Corpus, Model]
  rows:
    - each: corpus
      then:
        - {each: model, having: {family: lipsflow, decoder: *flow, steps: 1}}
        - {each: model, having: *two_steps, supporting: true}
        - {each: model, having: {family: lipsflow, decoder: *flow, steps: {above: 2}}}
        - {each: model, having: &diffusion {family: lipsflow, decoder: diffusion}}
  columns:
    - {measure: steps}
    - {measure: wer}
    - {label: Δ, difference: [{}, {having: *two_steps}]}
    - *latency
    - {measure: latency_rtf}
    - {measure: speed_up, against: {having: *diffusion}}

ablation_loss:
  caption: LipsFlow on events with other losses and trainings; WER and speaker verification accuracy in percent
  notes: ["Δ is the change from the full loss in a single stage. CE only is one direct pass, without flow."]
  select: {modality: vo}
  stub: [Corpus, Loss, Training]
  rows:
    - each: corpus
      then:
        - label: [CE only, Single stage]
          having:
            <<: &plain {input: events, stages: 1, augment: false, speaker_weight: 0, sentence_weight: 0}
            family: lipsflow
            decoder: direct
        - label: [OT-CFM, Single stage]
          having: &flow_only {<<: [*plain, *on_events]}
        - label: [With speaker loss, Single stage]
          having: &with_speaker {<<: *flow_only, speaker_weight: {above: 0}}
        - label: Full loss
          then:
            - {label: Single stage, having: &full {<<: *with_speaker, sentence_weight: {above: 0}}, supporting: true}
            - {label: Two stages, having: {<<: *full, stages: 2}}
            - {label: "Two stages, augmented", having: {<<: *full, stages: 2, augment: true}, supporting: true}
  columns:
    - {measure: model}
    - {measure: wer}
    - {label: Δ WER, difference: [{}, {having: *full}]}
    - {measure: speaker_accuracy}
    - {label: Δ SpkVA, measure: speaker_accuracy, difference: [{}, {having: *full}]}

speaker_detection:
  caption: Active speaker detection with LR-ASD on the labelled face boxes; mAP in percent
  notes: ["A face counts as speaking only where it is also audible."]
  stub: [Corpus]
  rows: [{each: corpus}]
  columns: [{measure: map}, {measure: tracks}, {measure: faces}, {measure: speaking_faces}]
