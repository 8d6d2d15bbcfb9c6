# The figures that the papers print, for the table `published`. A row is compared with this run's model of that name.
# Each source has `columns`, which select cells as in a table, and for each row its `values` in that order.
# A row under `having` is compared with the model that has those settings, whatever its name.

notes:
  - The difference is this run minus the paper. Its interval is this run's alone, so it is never marked.
  - >-
    Protocol: here all video is resampled to 25 fps by timestamp. The authors' scripts keep every frame of TCD-TIMIT,
    Lombard GRID and RoomReader, so their video runs at another speed than their sound.
  - >-
    Protocol: here crops come from MediaPipe unless landmarks are supplied, where the paper uses RetinaFace and FAN.
    Clips under 12 frames and over 500 are scored here; the official code drops them.
  - >-
    Protocol: here a Lombard GRID name with a note is resolved or left out, where the authors' scripts make 15 of them
    into references and overwrite 9 clips. Matched volunteers here say the same sentences; the scripts take the first
    1,131 female clips.
  - "Protocol: Llama-AVSR's official search samples without a seed, so its figures vary from run to run."
  - >-
    LipsFlow gives no seeds or intervals. On DVS-Lip's 4,975 clips, a 95% interval is about 1.2 points either way,
    wider than its lead of 0.2 over diffusion. It names no viseme map, no protocol for SpkVA, and no device for its
    timings. Its figures are compared only with runs on the same corpus.
  - >-
    LipsFlow 2 needs transcripts and three lists of clips of AVA, which are not released. It is compared with the
    conditions named rapid_motion, low_light and occlusion. The changes that it calls relative are in points.
  - >-
    LipsFlow 3 needs video, which DVS-Lip does not hold. config/lipsflow.yaml runs the variants of LipsFlow 3 to 5 on
    GRID.

labels: {auto_avsr: Auto-AVSR, auto_avsr_1759h: "Auto-AVSR (1,759 h)", av_hubert: AV-HuBERT, llama_avsr: Llama-AVSR,
  lrs2: LRS2, lrs3: LRS3, grid: GRID, lombard_grid: Lombard GRID, tcd_timit: TCD-TIMIT, roomreader: RoomReader,
  vatlm: VATLM, raven: RAVEn, synthvsr: SynthVSR, cmavsr: CMAVSR, lipgen: LipGen, mstp: MSTP, snn_lip: SNN-Lip,
  lipsflow: LipsFlow}

sources:
  AVSRBench I:
    rows_are: corpus
    columns: {Hours: {measure: hours}, Utterances: {measure: utterances}, Speakers: {measure: speakers}}
    values:
      lrs2: [0.80, 1243, null]
      lrs3: [0.84, 1321, null]
      grid: [23.0, 32895, 34]
      lombard_grid: [7.35, 10749, 54]
      tcd_timit: [22.0, 13826, 62]
      roomreader: [6.49, 10324, 118]
    notes:
      grid: {Hours: "32,895 clips of 3 s make 27.4 h.", Speakers: Talker 21 has no video.}

  AVSRBench II:
    columns:
      LRS2 VO: {corpus: lrs2, modality: vo}
      LRS2 AO: {corpus: lrs2, modality: ao}
      LRS2 AV: {corpus: lrs2, modality: av}
      LRS3 VO: {corpus: lrs3, modality: vo}
      LRS3 AO: {corpus: lrs3, modality: ao}
      LRS3 AV: {corpus: lrs3, modality: av}
    values:
      auto_avsr: [14.65, 1.46, 1.76, 19.10, 1.00, 0.90]
      av_hubert: [38.00, 8.26, 7.25, 28.69, 1.95, 1.47]
      llama_avsr: [41.57, 5.07, 4.58, 26.20, 0.74, 0.79]
    notes:
      auto_avsr: {LRS3 VO: "Equals its authors' figure with a language model at 0.3, which the paper does not mention."}
      av_hubert: {LRS3 VO: Table XI gives 34.04.}
      llama_avsr: {LRS3 VO: Its authors give 23.68 for the released model.}

  AVSRBench III:
    select: {corpus: grid}
    columns: {GRID VO: {modality: vo}, GRID AO: {modality: ao}, GRID AV: {modality: av}}
    values:
      auto_avsr: [66.53, 12.57, 21.47]
      av_hubert: [83.80, 42.42, 42.98]
      llama_avsr: [116.39, 42.26, 84.14]
    notes:
      av_hubert: {GRID VO: Table XI gives 88.53.}

  AVSRBench V:
    select: {corpus: lombard_grid}
    columns: {Lombard VO: {modality: vo}, Lombard AO: {modality: ao}, Lombard AV: {modality: av}}
    values:
      auto_avsr: [78.69, 14.02, 11.73]
      av_hubert: [94.80, 34.04, 33.64]
      llama_avsr: [145.11, 36.41, 39.20]

  AVSRBench VI:
    select: {corpus: lombard_grid}
    columns:
      VO 0°: {modality: vo, where: {angle: 0}}
      VO 90°: {modality: vo, where: {angle: 90}}
      AO 0°: {modality: ao, where: {angle: 0}}
      AO 90°: {modality: ao, where: {angle: 90}}
      AV 0°: {modality: av, where: {angle: 0}}
      AV 90°: {modality: av, where: {angle: 90}}
    values:
      auto_avsr: [64.88, 92.50, 14.03, 14.03, 11.59, 11.87]
      av_hubert: [87.06, 102.53, 34.04, 34.04, 33.11, 34.17]
      llama_avsr: [111.01, 180.62, 36.41, 36.41, 38.72, 39.68]

  AVSRBench VII:
    select: {corpus: tcd_timit}
    columns:
      VO LS 0°: {modality: vo, where: &ls0 {group: lipspeaker, angle: 0}}
      VO LS 30°: {modality: vo, where: &ls30 {group: lipspeaker, angle: 30}}
      VO V 0°: {modality: vo, where: &v0 {group: volunteer, angle: 0}}
      VO V 30°: {modality: vo, where: &v30 {group: volunteer, angle: 30}}
      AO LS 0°: {modality: ao, where: *ls0}
      AO LS 30°: {modality: ao, where: *ls30}
      AO V 0°: {modality: ao, where: *v0}
      AO V 30°: {modality: ao, where: *v30}
      AV LS 0°: {modality: av, where: *ls0}
      AV LS 30°: {modality: av, where: *ls30}
      AV V 0°: {modality: av, where: *v0}
      AV V 30°: {modality: av, where: *v30}
    values:
      auto_avsr: [25.91, 26.54, 45.57, 47.68, 4.14, 4.16, 6.59, 6.45, 7.06, 7.20, 10.88, 10.24]
      av_hubert: [38.73, 38.76, 63.73, 65.15, 11.08, 11.13, 16.83, 16.37, 11.89, 11.82, 18.24, 17.85]
      llama_avsr: [43.90, 45.51, 87.95, 90.78, 5.54, 5.60, 8.47, 7.88, 10.98, 10.99, 15.25, 14.64]

  AVSRBench VIII:
    select: {corpus: tcd_timit}
    columns:
      VO LS: {modality: vo, where: &ls {group: lipspeaker}}
      VO V: {modality: vo, where: &v {group: volunteer}}
      VO MV: {modality: vo, where: &mv {group: volunteer, matched: true}}
      AO LS: {modality: ao, where: *ls}
      AO V: {modality: ao, where: *v}
      AO MV: {modality: ao, where: *mv}
      AV LS: {modality: av, where: *ls}
      AV V: {modality: av, where: *v}
      AV MV: {modality: av, where: *mv}
    values:
      auto_avsr: [26.22, 46.63, 43.15, 4.15, 6.72, 6.08, 7.13, 10.56, 9.49]
      av_hubert: [38.75, 64.44, 60.39, 11.08, 16.60, 16.83, 11.89, 18.04, 18.24]
      llama_avsr: [43.90, 89.46, 87.95, 5.54, 8.16, 8.47, 10.98, 14.98, 15.25]
    notes:
      auto_avsr: {AO V: "Lies outside its two parts in Table VII (6.59, 6.45)."}
      av_hubert: {AO MV: &copied Equals Table VII's cell for all volunteers at 0°., AV MV: *copied}
      llama_avsr:
        VO LS: Equals Table VII's cell at 0°; both angles pooled give about 44.7.
        VO MV: *copied
        AO MV: *copied
        AV MV: *copied

  AVSRBench IX:
    select: {corpus: roomreader}
    columns: {RoomReader VO: {modality: vo}, RoomReader AO: {modality: ao}, RoomReader AV: {modality: av}}
    values:
      auto_avsr: [110.07, 25.40, 26.39]
      av_hubert: [92.54, 36.18, 34.44]
      llama_avsr: [311.48, 88.01, 128.54]
    notes:
      av_hubert:
        RoomReader VO: With Table X, implies that Easy has 59% of the words. It has about 78%.
        RoomReader AO: &easy_share With Table X, implies that Easy has 70% of the words. It has about 78%.
        RoomReader AV: *easy_share

  AVSRBench X:
    select: {corpus: roomreader}
    columns:
      Easy VO: {modality: vo, where: &easy {seconds: {from: 2}}}
      Easy AO: {modality: ao, where: *easy}
      Easy AV: {modality: av, where: *easy}
      Hard VO: {modality: vo, where: &hard {seconds: {below: 2}}}
      Hard AO: {modality: ao, where: *hard}
      Hard AV: {modality: av, where: *hard}
    values:
      auto_avsr: [105.35, 20.60, 21.72, 126.95, 42.58, 43.14]
      av_hubert: [89.72, 28.61, 26.90, 96.65, 53.75, 52.24]

  AVSRBench XI:
    select: {modality: vo}
    columns:
      LRS2 VO: {corpus: lrs2}
      LRS3 VO: {corpus: lrs3}
      GRID VO: {corpus: grid}
      Lombard VO: {corpus: lombard_grid}
      TCD-TIMIT VO: {corpus: tcd_timit}
      RoomReader VO: {corpus: roomreader}
    values:
      auto_avsr: [14.65, 19.10, 66.53, 78.69, 43.18, 110.07]
      auto_avsr_1759h: [35.05, 31.14, 83.92, 94.69, 59.09, 113.20]
      av_hubert: [38.00, 34.04, 88.53, 94.80, 60.11, 92.54]
      llama_avsr: [41.57, 26.20, 116.39, 145.11, 81.91, 311.48]
    notes:
      auto_avsr: {TCD-TIMIT VO: "Called an average, but it is the pool by words, as here. The plain mean is 36.4."}
      auto_avsr_1759h: {LRS3 VO: Its authors give 24.6 and 25.0 for their two releases.}
      av_hubert: {LRS3 VO: Table II gives 28.69., GRID VO: Table III gives 83.80.}

  LipsFlow 1:
    select: &dvs_lip {corpus: dvs_lip, modality: vo}
    columns:
      WER: {}
      VER: {measure: ver}
      RTF: {measure: latency_rtf}
      Latency (ms): {measure: latency}
      Parameters (M): {measure: parameters}
    having: &event_models
      mstp: {family: mstp}
      snn_lip: {family: snn_lip}
      lipsflow: {family: lipsflow, input: [events, null], decoder: [flow, null], steps: [2, null]}
    values:
      auto_avsr: [28.4, 26.1, 0.45, 580, 256.4]
      vatlm: [26.9, 25.3, 0.52, 650, 310.8]
      raven: [31.2, 29.8, 0.15, 200, 55.2]
      synthvsr: [25.1, 23.5, 4.80, 6000, 185.6]
      cmavsr: [27.5, 25.8, 0.46, 590, 260.1]
      lipgen: [26.1, 24.6, 0.55, 680, 235.5]
      llama_avsr: [23.9, 21.5, 2.10, 2500, 1000]
      mstp: [30.5, 28.2, 0.22, 280, 22.5]
      snn_lip: [34.1, 32.4, 0.18, 230, 12.1]
      lipsflow: [22.3, 19.8, 0.18, 240, 45.8]
    notes:
      auto_avsr: {WER: "The corpus's loaders read only events, yet seven video models are scored on it."}
      synthvsr:
        WER: "The text gives 22.5, which is the diffusion variant's."
        RTF: &as_diffusion Equals the diffusion variant's in Tables 3 and 4.
        Latency (ms): *as_diffusion
        Parameters (M): *as_diffusion
      llama_avsr: {Parameters (M): "Printed as a lower bound."}
      mstp:
        WER: "Its own paper's accuracy, as others quote it, means 27.9."
        Parameters (M): Its published code has 62.6 M.
      snn_lip: {WER: "Its own paper's accuracy, as others quote it, means 39.8."}
      lipsflow:
        WER: "Table 2 repeats it for AVA, and Table 3 for video and events together."
        RTF: "Given in seconds, though it is a ratio. The text calls it both 25 and 26 times faster than 4.80."
        Parameters (M): The stated sizes make over 150 M.

  LipsFlow 2:
    select: {corpus: ava, modality: vo}
    columns:
      Clean: {}
      Rapid motion: {condition: rapid_motion}
      Low light: {condition: low_light}
      Occlusion: {condition: occlusion}
    having: *event_models
    values:
      auto_avsr: [28.4, 45.2, 52.1, 48.9]
      lipgen: [26.1, 41.8, 49.5, 44.2]
      synthvsr: [25.1, 39.4, 47.1, 38.6]
      llama_avsr: [23.9, 36.5, 44.3, 35.1]
      mstp: [30.5, 33.1, 31.5, 42.8]
      lipsflow: [22.3, 24.1, 22.9, 26.5]
    notes:
      auto_avsr: &repeated {Clean: "Equals Table 1, which is on DVS-Lip."}
      lipgen: *repeated
      synthvsr: *repeated
      llama_avsr: *repeated
      mstp: *repeated
      lipsflow: {<<: *repeated, Low light: "Its events are made from the video, so they gain no dynamic range."}

  LipsFlow 3:
    select: *dvs_lip
    columns: {WER: {}, VER: {measure: ver}, Parameters (M): {measure: parameters}}
    having:
      (a) Visual only: {family: lipsflow, input: rgb, decoder: autoregressive}
      (b) Naive fusion: {family: lipsflow, input: concat, decoder: autoregressive}
      (c) Neuromorphic: {family: lipsflow, input: cross_attention, decoder: autoregressive}
      (d) Diffusion: {family: lipsflow, input: cross_attention, decoder: diffusion}
      (e) LipsFlow: {family: lipsflow, input: cross_attention, decoder: flow, steps: [2, null]}
    values:
      (a) Visual only: [27.8, 25.9, 42.1]
      (b) Naive fusion: [25.9, 24.1, 44.5]
      (c) Neuromorphic: [24.5, 22.8, 46.2]
      (d) Diffusion: [22.5, 20.1, 185.6]
      (e) LipsFlow: [22.3, 19.8, 45.8]
    notes:
      (d) Diffusion: {Parameters (M): "Four times the others, unexplained. Here the decoders share their size."}
      (e) LipsFlow: {WER: "Equals Table 1, where the model reads events alone."}

  LipsFlow 4:
    select: {<<: *dvs_lip, against: {having: &diffusion {family: lipsflow, decoder: diffusion}}}
    columns: {WER: {}, Latency (ms): {measure: latency}, RTF: {measure: latency_rtf}, Speed-up: {measure: speed_up}}
    having:
      1 step: {family: lipsflow, decoder: [flow, null], steps: 1}
      2 steps: {family: lipsflow, decoder: [flow, null], steps: [2, null]}
      4 steps: {family: lipsflow, decoder: [flow, null], steps: 4}
      10 steps: {family: lipsflow, decoder: [flow, null], steps: 10}
      Diffusion: *diffusion
    values:
      1 step: [28.5, 180, 0.09, 33.3]
      2 steps: [22.3, 240, 0.18, 25.0]
      4 steps: [22.1, 350, 0.26, 17.1]
      10 steps: [22.0, 680, 0.51, 8.8]
      Diffusion: [22.5, 6000, 4.80, 1.0]
    notes:
      1 step: {RTF: "With its latency, implies clips of 2.0 s. The other rows imply about 1.3 s."}
      2 steps: {Speed-up: Section 5.2 gives 26.}

  LipsFlow 5:
    select: *dvs_lip
    columns: {WER: {}, SpkVA: {measure: speaker_accuracy}}
    having:
      CE only:
        <<: &plain {family: lipsflow, input: events, stages: 1, augment: false, speaker_weight: 0, sentence_weight: 0}
        decoder: direct
      OT-CFM: &flow_only {<<: *plain, decoder: flow, steps: [2, null]}
      With speaker loss: &with_speaker {<<: *flow_only, speaker_weight: {above: 0}}
      Full loss: &full {<<: *with_speaker, sentence_weight: {above: 0}}
      Two stages: {<<: *full, stages: 2}
      Augmented: {<<: *full, stages: 2, augment: true}
    values:
      CE only: [35.8, 76.3]
      OT-CFM: [28.2, 78.5]
      With speaker loss: [26.6, 91.7]
      Full loss: [25.2, 92.3]
      Two stages: [23.8, 93.1]
      Augmented: [22.3, 93.8]
    notes:
      CE only: {SpkVA: DVS-Lip is released without speaker ids.}
      With speaker loss: {SpkVA: The text gives 92.3.}
