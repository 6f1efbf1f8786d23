"""Tiny networks with random weights, in files that KataGo itself accepts."""

import gzip

import numpy as np

# A tuple among the blocks is a nested bottleneck around those that it holds. Transformer blocks are
# "attention" (learned rotations), "attention-fixed", "attention-plain" (none) and "ffn".
CONVOLUTIONAL = ("ordinary", "gpool", ("ordinary", "gpool"))
TRANSFORMER = ("attention", "ffn", ("attention-fixed", "ffn"), "attention-plain")


def write_network(
    path,
    *,
    version=8,
    blocks=("ordinary", "gpool"),
    seed=0,
    channels=12,
    activation="RELU",
    final_norm="batch",
    first_width=3,
    name="random",
    pass_alive=False,
):
    """The path's suffixes choose the format. `final_norm` may be "rms" or "rms-whole" from 15."""
    writer = _Writer(version, seed, activation, binary=".txt" not in path.suffixes)
    writer.words(name, version, 22, 19)
    if version >= 13:
        writer.words(20, 19, 18, 17, 40, 0.25, 150)
    if version >= 15:
        writer.words(0, int(pass_alive), *[0] * 6)
    writer.trunk(blocks, channels, final_norm, first_width)
    writer.policy_head(channels)
    writer.value_head(channels)
    content = b"".join(writer.parts)
    path.write_bytes(gzip.compress(content, 1, mtime=0) if path.suffix == ".gz" else content)
    return path


class _Writer:
    def __init__(self, version, seed, activation, binary):
        self.version, self.activation, self.binary = version, activation, binary
        self.random, self.parts = np.random.default_rng(seed), []

    def words(self, *words):
        self.parts += [f"{word}\n".encode() for word in words]

    def named(self, kind, *words):
        self.words(f"{kind}{len(self.parts)}", *words)

    def array(self, count, mean=0.0, spread=0.2):
        values = (mean + spread * self.random.uniform(-1, 1, count)).astype("<f4")
        text = b"@BIN@" + values.tobytes() if self.binary else " ".join(map(str, values)).encode()
        self.parts.append(text + b"\n")

    def conv(self, width, inputs, outputs):
        self.named("conv", width, width, inputs, outputs, 1, 1)
        self.array(width * width * inputs * outputs, spread=(3 / inputs) ** 0.5 / width)

    def matmul(self, inputs, outputs):
        self.named("matmul", inputs, outputs)
        self.array(inputs * outputs, spread=(3 / inputs) ** 0.5)

    def bias(self, channels):
        self.named("bias", channels)
        self.array(channels)

    def act(self):
        self.named("act", *[f"ACTIVATION_{self.activation}"] * (self.version >= 11))

    def norm_act(self, channels):
        has_scale, has_bias = self.random.integers(2, size=2)
        self.named("norm", channels, 0.001, has_scale, has_bias)
        for mean in [0, 1] + [1] * has_scale + [0] * has_bias:
            self.array(channels, mean)
        self.act()

    def rms(self, channels, *options):
        self.named("rms", channels, 1e-6, *options)
        self.array(channels, 1)

    def trunk(self, blocks, channels, final_norm, first_width):
        self.named("trunk", len(blocks), *[channels] * 5)
        if self.version >= 15:
            self.words(int(final_norm != "batch"), *[0] * 5)
        self.conv(first_width, 22, channels)
        self.matmul(19, channels)
        for block in blocks:
            self.block(block, channels)
        if final_norm == "batch":
            self.norm_act(channels)
        else:
            self.rms(channels, int(final_norm == "rms-whole"), 0)
            self.array(channels)
            self.act()

    def block(self, kind, channels):
        if isinstance(kind, tuple):
            self.nested(kind, channels, channels // 2 + 1)
        elif kind.startswith("attention"):
            self.attention(kind, channels)
        elif kind == "ffn":
            self.words("transformer_ffn_block", "ffn", channels, 2 * channels, 1)
            self.rms(channels)
            self.matmul(channels, 2 * channels)
            self.matmul(channels, 2 * channels)
            self.matmul(2 * channels, channels)
        else:
            self.words(f"{kind}_block", kind)
            self.norm_act(channels)
            self.conv(3, channels, channels)
            if kind == "gpool":
                self.pooled_bias(3, channels, 5, channels)
            self.norm_act(channels)
            self.conv(3, channels, channels)

    def pooled_bias(self, width, inputs, pooled, outputs):
        self.conv(width, inputs, pooled)
        self.norm_act(pooled)
        self.matmul(3 * pooled, outputs)

    def nested(self, blocks, channels, inner):
        self.words("nested_bottleneck_block", "nested", len(blocks))
        self.norm_act(channels)
        self.conv(1, channels, inner)
        for block in blocks:
            self.block(block, inner)
        self.norm_act(inner)
        self.conv(1, inner, channels)

    def attention(self, kind, channels, heads=4, shared=2, depth=6, value_depth=5):
        rotates, learned = int(kind != "attention-plain"), int(kind == "attention")
        self.words("transformer_attention_block", "attention", heads, shared, depth, value_depth)
        self.words(rotates, learned)
        self.rms(channels)
        for outputs in heads * depth, shared * depth, shared * value_depth:
            self.matmul(channels, outputs)
        self.matmul(heads * value_depth, channels)
        if learned:
            self.named("frequencies", shared, depth // 2, 2)
            self.array(shared * depth, spread=1)
        elif rotates:
            self.named("theta", 100)

    def policy_head(self, channels, hidden=6, pooled=7):
        outputs = 1 if self.version < 12 else 4 if self.version == 16 else 2
        self.named("policy", *[outputs, 0, 0, 0] * (self.version >= 17))
        self.conv(1, channels, hidden)
        self.pooled_bias(1, channels, pooled, hidden)
        self.norm_act(hidden)
        self.conv(1, hidden, outputs)
        self.matmul(3 * pooled, hidden if self.version >= 15 else outputs)
        if self.version >= 15:
            self.bias(hidden)
            self.act()
            self.matmul(hidden, outputs)

    def value_head(self, channels, features=6, hidden=9):
        self.named("value", *[0, 0, 0] * (self.version >= 17))
        self.conv(1, channels, features)
        self.norm_act(features)
        self.matmul(3 * features, hidden)
        self.bias(hidden)
        self.act()
        for outputs in 3, 4 if self.version < 9 else 6:
            self.matmul(hidden, outputs)
            self.bias(outputs)
        self.conv(1, features, 1)
