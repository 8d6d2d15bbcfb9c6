# AVSRBench: the published checkpoints, with their official decoding settings, on the six real corpora.
# `avsrbench check --configfile config/paper.yaml` says which files are missing, and where to get them.
results: results/paper

corpora:
  grid: {root: data/grid, shards: 8}
  lombard_grid: {root: data/lombard_grid, shards: 4}
  tcd_timit: {root: data/tcd_timit, shards: 8}
  roomreader: {root: data/roomreader, shards: 4}
  lrs2: {root: data/lrs2, shards: 1}
  lrs3: {root: data/lrs3, shards: 1}

models:
  auto_avsr:
    family: auto_avsr
    label: Auto-AVSR
    training_hours: 3448
    checkpoint:
      vo: checkpoints/auto_avsr/LRS3_V_WER19.1/model.pth
      ao: checkpoints/auto_avsr/LRS3_A_WER1.0/model.pth
      av: checkpoints/auto_avsr/LRS3_AV_WER0.9/model.pth
    language_model: checkpoints/auto_avsr/lm_en_subword/model.pth
    lm_weight: 0.3 # the paper names no language model, but its 19.10 on LRS3 is this checkpoint's figure with one
    beam: 40
    ctc_weight: 0.1
    preprocessing: vsrml
    obtain: >-
      Unpack LRS3_V_WER19.1, LRS3_A_WER1.0, LRS3_AV_WER0.9 and the language model lm_en_subword, which the README of
      github.com/mpc001/Visual_Speech_Recognition_for_Multiple_Languages links, into checkpoints/auto_avsr/.

  auto_avsr_1759h:
    family: auto_avsr
    label: Auto-AVSR (1,759 h)
    training_hours: 1759
    modalities: [vo]
    tables: [scaling]
    checkpoint: checkpoints/auto_avsr/vsr_trlrs3vox2_base.pth
    beam: 40
    ctc_weight: 0.1
    obtain: >-
      Put vsr_trlrs3vox2_base.pth (its MD5 starts with 774a6), which the README of github.com/mpc001/auto_avsr links,
      into checkpoints/auto_avsr/.

  av_hubert:
    family: av_hubert
    label: AV-HuBERT
    training_hours: 1759 # of which 433 are transcribed
    checkpoint: https://dl.fbaipublicfiles.com/avhubert/model/lrs3_vox/avsr/large_noise_pt_noise_ft_433h.pt
    beam: 50
    length_penalty: 1.0

  llama_avsr:
    family: llama_avsr
    label: Llama-AVSR
    training_hours: 1756
    checkpoint:
      vo: checkpoints/llama_avsr/VSR_AVH-L_Llama3.1-8B_lrs3vox_down3_seed42.pth
      ao: checkpoints/llama_avsr/ASR_Whisper-M_Llama3.1-8B_lrs3vox_down3_seed42.pth
      av: checkpoints/llama_avsr/AVSR_Whisper-M_AVH-L_Llama3.1-8B_lrs3vox_Adown4_Vdown2_seed42.pth
    tokenizer: meta-llama/Llama-3.1-8B # gated; or a folder that holds its tokenizer.json
    precision: bfloat16
    beam: 15
    max_tokens: 32 # cuts long utterances off, as the official evaluation does; the tables count them
    sample: true # the official evaluation samples, with no seed
    seed: 42
    obtain: >-
      Put the three Llama3.1-8B files that the README of github.com/umbertocappellazzo/Llama-AVSR links into
      checkpoints/llama_avsr/, each ending in .pth; for the tokenizer, request access at
      huggingface.co/meta-llama/Llama-3.1-8B and run `hf auth login`.

# LipsFlow has no published checkpoint. With one of yours, such as config/lipsflow.yaml trains, take the signs off the
# lines below. It then gets events for every corpus, and rows in the tables; the target `events` writes the event files.
#  lipsflow: {family: lipsflow, label: LipsFlow, checkpoint: checkpoints/lipsflow/vo.safetensors}
#events: {model: lipsflow}
