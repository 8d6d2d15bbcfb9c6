"""The official side of av_hubert.py: its model and sequence generator, given clips from memory and not from files."""

import importlib

import torch
from torch.nn.utils.rnn import pad_sequence
from two_environments import serve


def load_decoder(folder, checkpoint, max_tokens, batch_frames, device):
    from fairseq import tasks
    from fairseq.dataclass.configs import GenerationConfig
    from omegaconf import OmegaConf

    importlib.import_module("avhubert")  # registers its task and model with fairseq
    stored = torch.load(checkpoint, weights_only=False, mmap=True)  # written by the other side a moment ago
    # The encoder is built with the labels of pre-training, whose stored path leads nowhere.
    clusters = len(stored["model"]["encoder.w2v_model.label_embs_concat"]) - 4
    (folder / "dict.km.txt").write_text("".join(f"{label} 1\n" for label in range(clusters)))
    stored["cfg"]["model"]["w2v_args"]["task"]["label_dir"] = str(folder)

    options = OmegaConf.create(stored["cfg"])
    task = tasks.setup_task(options.task)
    task.load_state_dict(stored["task_state"])
    model = task.build_model(options.model)
    torch.nn.Module.load_state_dict(model, stored["model"])
    model.to(device).eval()
    generator = task.build_generator([model], GenerationConfig(beam=50, max_len_a=0, max_len_b=max_tokens))

    def decode_batch(videos):
        centres = [(torch.from_numpy(video).to(device)[:, 4:92, 4:92] / 255 - 0.421) / 0.165 for video in videos]
        source = {"audio": None, "video": pad_sequence(centres, batch_first=True)[:, None]}
        padding = torch.tensor([[frame >= len(video) for frame in range(len(videos[0]))] for video in videos])
        sample = {"net_input": {"source": source, "padding_mask": padding.to(device)}}
        return [best["tokens"][:-1].tolist() for best, *_ in task.inference_step(generator, [model], sample)]

    def decode(clips):
        waiting, tokens = sorted(range(len(clips)), key=lambda index: -len(clips[index][0])), {}
        while waiting:
            size = max(1, batch_frames // len(clips[waiting[0]][0]))
            batch, waiting = waiting[:size], waiting[size:]
            tokens.update(zip(batch, decode_batch([clips[index][0] for index in batch]), strict=True))
        return [tokens[index] for index in range(len(clips))]

    return decode


if __name__ == "__main__":
    serve(load_decoder)
