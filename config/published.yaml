# The figures that the papers print, for the table `published`. A row is compared with this run's model of that name.
# Each source has `columns`, which select cells as in a table, and for each row its `values` in that order.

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
    LipsFlow's tables 2 to 5 are not listed: table 2 needs transcripts and clip lists of AVA that are not released, and
    the others compare variants that have no checkpoints.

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
    select: {corpus: dvs_lip, modality: vo}
    columns: {DVS-Lip: {}}
    values: {auto_avsr: [28.4], vatlm: [26.9], raven: [31.2], synthvsr: [25.1], cmavsr: [27.5], lipgen: [26.1],
      llama_avsr: [23.9], mstp: [30.5], snn_lip: [34.1], lipsflow: [22.3]}
    notes:
      auto_avsr: {DVS-Lip: "The corpus's loaders read only events, yet seven video models are scored on it."}
      synthvsr: {DVS-Lip: The text gives 22.5.}
      mstp: {DVS-Lip: "Its own paper's accuracy, as others quote it, means 27.9."}
      snn_lip: {DVS-Lip: "Its own paper's accuracy, as others quote it, means 39.8."}
      lipsflow: {DVS-Lip: "Table 2 repeats it for AVA, and Table 3 for video and events together."}
