# The built-in figures. Each is a table with a `plot`; see docs/tables.md.

samples:
  caption: A frame and four mouth crops from each condition
  plot: {kind: samples}
  select: {measure: utterances}
  rows:
    - {corpus: grid}
    - corpus: lombard_grid
      then: [{label: 0°, where: {angle: 0}}, {label: 90°, where: {angle: 90}}]
    - corpus: tcd_timit
      then:
        - {label: "Lipspeaker, 0°", where: {group: lipspeaker, angle: 0}}
        - {label: "Lipspeaker, 30°", where: {group: lipspeaker, angle: 30}}
        - {label: "Volunteer, 0°", where: {group: volunteer, angle: 0}}
        - {label: "Volunteer, 30°", where: {group: volunteer, angle: 30}}
    - {corpus: roomreader}
    - {corpus: lrs2}
    - {corpus: lrs3}
  columns: [{label: Clips}]

duration_wer:
  caption: WER (%) on RoomReader-AV by the length of the utterance
  select: {corpus: roomreader}
  plot: {x_label: "Duration (s) and number of utterances", counts: true, line_after: 1.5–2}
  rows:
    - {label: <0.5, where: {seconds: {below: 0.5}}}
    - {label: 0.5–1, where: {seconds: {from: 0.5, below: 1}}}
    - {label: 1–1.5, where: {seconds: {from: 1, below: 1.5}}}
    - {label: 1.5–2, where: {seconds: {from: 1.5, below: 2}}}
    - {label: 2–3, where: {seconds: {from: 2, below: 3}}}
    - {label: 3–5, where: {seconds: {from: 3, below: 5}}}
    - {label: ≥5, where: {seconds: {from: 5}}}
  columns: [{each: model, then: [{each: modality}]}]

noise:
  caption: WER (%) in noise
  plot: {x_label: SNR (dB)}
  rows: [{each: noise}]
  columns: [{each: model, then: [{each: modality}]}]
