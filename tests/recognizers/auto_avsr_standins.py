"""Stand-in weights under the official names, and the inputs on which the official code was run with them."""

import csv
import zlib

import numpy as np
import torch

from avsrbench import Clip

CASES = [(1, 25, 15800), (2, 50, 32000), (3, 75, 48300), (5, 4, 2560)]  # seed, frames, samples


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def noise(name, shape):
    return np.asarray(np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)).astype(np.float32)


def standin_weights(parity, table):
    weights = {}
    for row in read_table(parity / f"{table}.keys.tsv"):
        shape = [int(side) for side in row["shape"].split("x") if side]
        values = np.float32(row["mean"]) + np.float32(row["std"]) * noise(row["name"], shape)
        weights[row["name"]] = torch.from_numpy(np.asarray(values).astype(row["dtype"]))
    offsets = parity / "offsets.tsv"
    for row in read_table(offsets) if offsets.exists() else ():
        if row["table"] == table:
            weights[row["name"]][int(row["index"])] += float(row["add"])
    return weights


def standin_clip(seed, frames, samples=None):
    samples = 640 * frames if samples is None else samples
    random = np.random.RandomState(seed)
    blocks = random.randint(0, 256, size=(frames, 3, 3)).repeat(32, axis=1).repeat(32, axis=2)
    video = np.clip(blocks + random.randint(-20, 21, size=(frames, 96, 96)), 0, 255)

    random = np.random.RandomState(seed + 1000)
    period = random.randint(4, 120, size=samples // 640 + 1).repeat(640)[:samples]
    amplitude = random.randint(1000, 12000, size=samples // 640 + 1).repeat(640)[:samples]
    sawtooth = np.arange(samples) % period * 2 * amplitude // period - amplitude
    audio = sawtooth + random.randint(-300, 301, size=samples)
    return Clip(video=video.astype(np.uint8), audio=audio.astype(np.int16))


def small_official_weights(layout, modality, vocabulary=12):
    """A checkpoint of the `main` or `v1` layout that is small enough to need no data: width 16, and two layers."""
    weights = SmallWeights()
    streams = {"vo": {"encoder": "video"}, "ao": {"encoder": "audio"}}.get(
        modality, {"encoder": "video", "aux_encoder": "audio"}
    )
    for encoder, stream in streams.items():
        frontend, projection = (
            ("frontend", "proj_encoder") if layout == "main" else (f"{encoder}.frontend", f"{encoder}.embed.0")
        )
        weights.resnet(frontend, stream)
        weights.linear(projection, 16, 8)
        for layer in (f"{encoder}.encoders.0", f"{encoder}.encoders.1"):
            weights.transformer_layer(layer, ["self_attn"], ["mha", "ff", "ff_macaron", "conv", "final"])
            weights.feed_forward(f"{layer}.feed_forward_macaron")
            weights.linear(f"{layer}.self_attn.linear_pos", 16, 16, bias=False)
            weights.add(f"{layer}.self_attn.pos_bias_u", (2, 8), 0.5)
            weights.add(f"{layer}.self_attn.pos_bias_v", (2, 8), 0.5)
            weights.linear(f"{layer}.conv_module.pointwise_cov1", 32, 16, 1)
            weights.linear(f"{layer}.conv_module.depthwise_conv", 16, 1, 7)
            weights.norm(f"{layer}.conv_module.norm", 16, batch=True)
            weights.linear(f"{layer}.conv_module.pointwise_cov2", 16, 16, 1)
        weights.norm(f"{encoder}.after_norm", 16)
    if modality == "av":
        weights.linear("fusion.fc1", 24, 32)
        weights.norm("fusion.bn1", 24, batch=True)
        weights.linear("fusion.fc2", 16, 24)
    weights.linear("decoder.embed.0", vocabulary, 16, bias=False)
    for layer in ("decoder.decoders.0", "decoder.decoders.1"):
        weights.transformer_layer(layer, ["self_attn", "src_attn"], [1, 2, 3])
    weights.norm("decoder.after_norm", 16)
    weights.linear("decoder.output_layer", vocabulary, 16, gain=4)
    weights.linear("ctc.ctc_lo", vocabulary, 16, gain=4)
    weights["decoder.output_layer.bias"][-1] -= 8  # or most hypotheses would be empty
    return dict(weights)


def small_language_model(vocabulary=12):
    weights = SmallWeights()
    weights.linear("embed", vocabulary, 4, bias=False)
    weights.linear("encoder.embed.0", 16, 4)
    weights.norm("encoder.embed.1", 16)
    for layer in ("encoder.encoders.0", "encoder.encoders.1"):
        weights.transformer_layer(layer, ["self_attn"], ["mha", "ff"])
    weights.norm("encoder.after_norm", 16)
    weights.linear("decoder", vocabulary, 16, gain=2)
    return dict(weights)


class SmallWeights(dict):
    def add(self, name, shape, deviation, mean=0.0):
        # Both layouts get the same values.
        seed = name.replace("encoder.frontend", "frontend").replace("encoder.embed.0", "proj_encoder")
        self[name] = torch.from_numpy(mean + np.float32(deviation) * noise(seed, shape))

    def linear(self, name, *shape, bias=True, gain=1):
        self.add(f"{name}.weight", shape, gain * np.prod(shape[1:]) ** -0.5)
        if bias:
            self.add(f"{name}.bias", shape[:1], 0.1)

    def norm(self, name, width, batch=False):
        self.add(f"{name}.weight", [width], 0.1, mean=1.0)
        self.add(f"{name}.bias", [width], 0.1)
        if batch:
            self.add(f"{name}.running_mean", [width], 0.1)
            self.add(f"{name}.running_var", [width], 0.05, mean=1.0)
            self[f"{name}.num_batches_tracked"] = torch.tensor(7)

    def feed_forward(self, name):
        self.linear(f"{name}.w_1", 24, 16)
        self.linear(f"{name}.w_2", 16, 24)

    def transformer_layer(self, name, attentions, norms):
        for attention in attentions:
            for part in ("q", "k", "v", "out"):
                self.linear(f"{name}.{attention}.linear_{part}", 16, 16)
        self.feed_forward(f"{name}.feed_forward")
        for norm in norms:
            self.norm(f"{name}.norm{norm}" if isinstance(norm, int) else f"{name}.norm_{norm}", 16)

    def resnet(self, name, stream):
        def convolution(convolution, norm, *shape):
            self.linear(f"{name}.{convolution}", *shape, bias=False)
            self.norm(f"{name}.{norm}", shape[0], batch=True)

        if stream == "video":
            convolution("frontend3D.0", "frontend3D.1", 4, 1, 5, 7, 7)
        else:
            convolution("trunk.conv1", "trunk.bn1", 4, 1, 80)
        dimensions = 2 if stream == "video" else 1
        for block, inputs, outputs in (("1.0", 4, 4), ("1.1", 4, 4), ("2.0", 4, 8), ("2.1", 8, 8)):
            block = f"trunk.layer{block}"
            convolution(f"{block}.conv1", f"{block}.bn1", outputs, inputs, *[3] * dimensions)
            convolution(f"{block}.conv2", f"{block}.bn2", outputs, outputs, *[3] * dimensions)
            if inputs != outputs:
                convolution(f"{block}.downsample.0", f"{block}.downsample.1", outputs, inputs, *[1] * dimensions)
