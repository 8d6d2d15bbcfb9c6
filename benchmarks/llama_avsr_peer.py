"""The official side of llama_avsr.py: its model's own `forward`, one clip at a time as in its evaluation."""

import inspect
from types import SimpleNamespace
from unittest import mock

import torch
from tokenizers.processors import TemplateProcessing
from torch.nn import functional
from transformers import LlamaConfig, PreTrainedTokenizerFast, WhisperConfig, WhisperFeatureExtractor
from transformers.models.whisper.modeling_whisper import WhisperEncoder
from two_environments import serve

START, END = "<|begin_of_text|>", "<|end_of_text|>"


def load_tokenizer(folder):
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
    marks = [(mark, tokenizer.convert_tokens_to_ids(mark)) for mark in (START, END)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(f"{START} $A {END}", special_tokens=marks)
    tokenizer.add_tokens(["<pad>", "<audio>", "</audio>", "<video>", "</video>"], special_tokens=True)
    return tokenizer


def video_encoder(weights):
    from av_hubert.avhubert.hubert import AVHubertConfig, AVHubertModel

    options = AVHubertConfig(
        label_rate=25,
        encoder_embed_dim=1024,
        encoder_layers=24,
        encoder_attention_heads=16,
        encoder_ffn_embed_dim=len(weights["video_encoder.encoder.layers.0.fc1.bias"]),
        layer_norm_first=True,
        modality_fuse="concat",
        audio_feat_dim=104,
        final_dim=256,
    )
    labels = range(len(weights["video_encoder.label_embs_concat"]))
    return AVHubertModel(options, SimpleNamespace(sample_rate=25), [labels])


def float32_log_mel(device):
    """The model calls `.cuda().to(torch.bfloat16)` on the features, wherever it runs."""
    extractor = WhisperFeatureExtractor()

    def log_mel(*arguments, **options):
        features = extractor(*arguments, **options).input_features.to(device)
        return mock.Mock(**{"input_features.cuda.return_value.to.return_value": features})

    return log_mel


def load_model(weights, tokenizer, modality, prompt, stacking, sizes, device):
    """The pre-trained parts that it would download are built at the stand-ins' sizes."""
    from models import modeling_AVSRLLM as official
    from models.Llama_LoRA import LlamaForCausalLM_lora, LoRA_config

    whisper = SimpleNamespace(encoder=WhisperEncoder(WhisperConfig(**sizes["whisper_encoder"])))
    llama = LlamaForCausalLM_lora(LlamaConfig(**sizes["llama"], attn_implementation="sdpa"), LoRA_config(64, 8, True))
    parameters = inspect.signature(official.AVSR_LLMs).parameters.values()
    options = {parameter.name: None for parameter in parameters if parameter.default is parameter.empty} | {
        "modality": modality,
        "pretrain_avhubert_enc_video": "stand-in",
        "use_lora_avhubert": modality == "video",
        "audio_encoder_name": "whisper",
        "llm_model": "meta-llama/Meta-Llama-3.1-8B",
        "PETF_LLM_name": "lora",
        "hidden_size": sizes["llama"]["hidden_size"],
        "intermediate_size": len(weights[f"{next(iter(stacking))}_proj.0.bias"]),
        "tokenizer": tokenizer,
        "prompt": prompt,
        "pad_id": tokenizer.vocab["<pad>"],
        "unfrozen_modules": [None],
        "max_dec_tokens": 32,
        "num_beams": 15,
        "compression_mode": "stack",
        **{f"downsample_ratio_{stream}": count for stream, count in stacking.items()},
    }
    with (
        mock.patch.object(official.WhisperModel, "from_pretrained", return_value=whisper),
        mock.patch.object(official.AutoFeatureExtractor, "from_pretrained", return_value=float32_log_mel(device)),
        mock.patch.object(LlamaForCausalLM_lora, "from_pretrained", return_value=llama),
        mock.patch(
            "fairseq.checkpoint_utils.load_model_ensemble_and_task", lambda _: ([video_encoder(weights)], None, None)
        ),
    ):
        model = official.AVSR_LLMs(**options)
    model.load_state_dict(weights)
    return model.to(device).eval()


def load_decoder(folder, checkpoint, tokenizer, modality, prompt, stacking, sizes, device):
    tokenizer = load_tokenizer(tokenizer)
    start, end = tokenizer.vocab[START], tokenizer.vocab[END]
    model = load_model(torch.load(checkpoint, mmap=True), tokenizer, modality, prompt, stacking, sizes, device)

    def decode(video, audio):
        frames = len(video) - len(video) % stacking.get("video", 1)
        grey = torch.from_numpy(video).to(device)[None, :frames, None, 4:92, 4:92] / 255 * (0.2989 + 0.587 + 0.114)
        sound = torch.from_numpy(audio).to(device)[None, :, None] / 32768
        batch = {
            "video": (grey - 0.421) / 0.165,
            "audio": functional.layer_norm(sound, sound.shape, eps=1e-8),
            "lengths": torch.tensor([len(audio)]),
            "tokens": torch.tensor([[start]], device=device),
            "labels": None,
        }
        tokens = model(batch, is_trainval=False)[0].tolist()
        return tokens[: tokens.index(end)] if end in tokens else tokens

    return lambda clips: [decode(*clip) for clip in clips]


if __name__ == "__main__":
    serve(load_decoder)
