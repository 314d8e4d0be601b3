"""The layers that are timed: those of workloads.csv and networks.csv, or random ones."""

import csv
import hashlib
import math
import random
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

WORKLOADS = Path(__file__).parent.parent / "data" / "workloads.csv"
NETWORKS = WORKLOADS.with_name("networks.csv")
ELEMENT_BYTES = {"float32": 4, "float16": 2, "bfloat16": 2, "int8": 1, "uint8": 1}
ELEMENT_BYTES |= {"float64": 8, "int16": 2}
BLOCKS = {"block4": 4, "block8": 8, "block16": 16}  # the blocked layouts, by their channels
SCALE = 0.03  # of the integers in a layer between an integer type and a float type

Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    """Shapes are N, C and then the spatial axes, whatever the layout."""

    name: str
    shape: Sizes
    kernel: Sizes = ()
    stride: Sizes = ()
    pad: Sizes = ()  # at both ends
    ceil: bool = False
    divisor: str = "exclude_pad"
    bins: Sizes = ()  # adaptive output sizes, in place of a window
    layout: str = "first"
    size: str = "listed"
    dtype: str = "float32"
    direction: str = "forward"
    binding: str = "specialised"
    padding_mode: str = "zeros"
    converts_to: str = ""  # the output's type, if it is not the input's
    relu6: bool = False
    dilation: Sizes = ()  # only the search for cliffs has any
    layer_set: str = "workloads"

    @property
    def label(self) -> str:
        return f"{self.name} {self.size} {self.layout} {self.types} {self.direction}"

    @property
    def geometry(self) -> str:
        window = f"kernel {joined(self.kernel)}, stride {joined(self.stride)}"
        window = f"to {joined(self.bins)}" if self.bins else "global" if self.is_global else window
        return f"{joined(self.shape)}, {window}"

    @property
    def types(self) -> str:
        return f"{self.dtype}:{self.converts_to}" if self.converts_to else self.dtype

    @property
    def output_dtype(self) -> str:
        return self.converts_to or self.dtype

    @property
    def gain(self) -> float:
        """From the mean of the stored inputs to a stored result."""
        return float(SCALE ** (("int" in self.dtype) - ("int" in self.output_dtype)))

    @property
    def block(self) -> int:
        return BLOCKS.get(self.layout, 0)

    @property
    def is_plain(self) -> bool:
        return not (self.converts_to or self.block)

    @property
    def rank(self) -> int:
        return len(self.shape) - 2

    @property
    def backward(self) -> bool:
        return self.direction == "backward"

    @property
    def interleaved(self) -> bool:
        """With one channel the layouts are the same bytes, so every peer takes both."""
        return self.layout == "last" and self.shape[1] > 1

    @property
    def output_shape(self) -> Sizes:
        rounded = math.ceil if self.ceil else math.floor
        steps = self.dilation or (1,) * self.rank
        spans = [(k - 1) * d + 1 for k, d in zip(self.kernel, steps, strict=False)]
        axes = zip(self.shape[2:], spans, self.stride, self.pad, strict=False)
        windows = tuple(rounded((n + 2 * p - k) / s) + 1 for n, k, s, p in axes)
        return self.shape[:2] + (self.bins or windows)

    @property
    def source_shape(self) -> Sizes:
        return self.output_shape if self.backward else self.shape

    @property
    def target_shape(self) -> Sizes:
        return self.shape if self.backward else self.output_shape

    @property
    def is_global(self) -> bool:
        return self.kernel == self.shape[2:] and not any(self.pad)

    @property
    def window(self) -> str:
        """The kind of its window."""
        if self.bins or self.is_global:
            return "adaptive" if self.bins else "global"
        if all(k <= s for k, s in zip(self.kernel, self.stride, strict=True)):
            return "disjoint"
        return "sliding" if max(self.stride) == 1 else "strided"

    @property
    def is_light(self) -> bool:
        """Whether it is global, or has windows of up to 3 an axis."""
        return self.is_global or 0 < max(self.kernel, default=0) <= 3

    @property
    def bytes(self) -> int:
        written = math.prod(self.output_shape) * ELEMENT_BYTES[self.output_dtype]
        return math.prod(self.shape) * ELEMENT_BYTES[self.dtype] + written

    @property
    def taps(self) -> int:
        """The additions of a kernel that sums each window in full."""
        if self.bins:
            return math.prod(self.shape)
        return math.prod(self.output_shape) * math.prod(self.kernel)

    @property
    def is_cliff(self) -> bool:
        return self.layer_set == "cliffs"

    @property
    def parameters(self) -> dict[str, str | float | Sizes]:
        """By clpool's names for them."""
        given: dict[str, str | float | Sizes] = {"adaptive_output": self.bins}
        if not self.bins:
            given = {"kernel": self.kernel, "stride": self.stride, "dilation": self.dilation}
            given |= {"pad_begin": self.pad, "pad_end": self.pad, "divisor": self.divisor}
            given |= {"padding_mode": self.padding_mode, "rounding": "ceil" * self.ceil}
        given |= {"output_dtype": self.converts_to, "channel_block": self.block}
        if self.gain != 1:
            given["scale" if "int" in self.dtype else "output_scale"] = SCALE
        given = {name: value for name, value in given.items() if value}
        return given | ({"clamp_min": 0, "clamp_max": 6} if self.relu6 else {})

    @property
    def arguments(self) -> list[str]:
        """As clpool_desc_parse() reads them."""
        return [
            f"{name}={joined(value) if isinstance(value, tuple) else value}"
            for name, value in self.parameters.items()
        ]

    @property
    def options(self) -> list[str]:
        """As `clpool bench` takes them."""
        words = [f"shape={joined(self.as_array(self.shape))}", f"dtype={self.dtype}"]
        words += ["channels-last"] * (self.layout == "last") + ["backward"] * self.backward
        words += self.arguments + ["binding=runtime"] * (self.binding == "runtime")
        parts = (word.partition("=") for word in words)
        return [f"--{name.replace('_', '-')}{equals}{value}" for name, equals, value in parts]

    def as_array(self, shape: Sizes) -> Sizes:
        if self.block:
            return shape[0], shape[1] // self.block, *shape[2:], self.block
        return self.in_memory(shape)

    def in_memory(self, shape: Sizes) -> Sizes:
        return (shape[0], *shape[2:], shape[1]) if self.layout == "last" else shape

    def as_stored(self) -> "Case":
        """A blocked tensor is a channels-last one, with an image for each block."""
        if not self.block:
            return self
        images = self.shape[0] * self.shape[1] // self.block
        return replace(self, shape=(images, self.block, *self.shape[2:]), layout="last")

    def with_batch(self, batch: int) -> "Case":
        return replace(self, shape=(batch, *self.shape[1:]))

    def enlarged(self, least_bytes: float) -> "Case":
        batch = max(self.shape[0], math.ceil(least_bytes / self.with_batch(1).bytes))
        return replace(self.with_batch(batch), size="large")


def sizes(text: str) -> Sizes:
    return tuple(int(size) for size in text.split("x") if size)


def joined(values: Sizes) -> str:
    return "x".join(map(str, values))


def columns_of(case: Case) -> dict[str, str]:
    """Its row in a list of layers."""
    return {
        "name": case.name,
        "shape": joined(case.shape),
        "kernel": joined(case.kernel),
        "stride": joined(case.stride),
        "pad_begin": joined(case.pad),
        "pad_end": joined(case.pad),
        "ceil": str(int(case.ceil)),
        "divisor": case.divisor,
        "adaptive_output": joined(case.bins),
    }


def layers_in(path: Path) -> list[Case]:
    rows = list(csv.DictReader(line for line in path.read_text().splitlines() if line[0] != "#"))
    if any(row["pad_begin"] != row["pad_end"] for row in rows):
        raise ValueError(f"{path} has unequal pads, which PyTorch and cuDNN do not take")
    return [
        Case(
            row["name"],
            sizes(row["shape"]),
            sizes(row["kernel"]),
            sizes(row["stride"]),
            sizes(row["pad_begin"]),
            row["ceil"] == "1",
            row["divisor"],
            sizes(row["adaptive_output"]),
        )
        for row in rows
    ]


def workloads() -> list[Case]:
    return layers_in(WORKLOADS)


def digest(layer: Case, salt: str = "") -> int:
    """Of the layer's geometry alone, so that it stays when the layer's name or place changes."""
    text = salt + ",".join(columns_of(replace(layer, name="")).values())
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)


def network_layers() -> list[Case]:
    """Each is named by the first network that has it, and its place among that network's."""
    return [
        replace(layer, name=f"{network}.{place}")
        for network, layers in groupby(layers_in(NETWORKS), lambda layer: layer.name)
        for place, layer in enumerate(layers, 1)
    ]


def unseen_layers() -> list[Case]:
    """The half that is only reported: tune nothing to it. No layer of workloads.csv is in it."""
    seen = {digest(with_no_idle_settings(layer)) for layer in workloads()}
    return [layer for layer in network_layers() if digest(layer) % 2 and digest(layer) not in seen]


def tuning_layers() -> list[Case]:
    unseen = set(unseen_layers())
    return [layer for layer in network_layers() if layer not in unseen]


HALVES = {"unseen": unseen_layers, "tuning": tuning_layers}


def with_no_idle_settings(layer: Case) -> Case:
    """Without padding, the divisors are the same."""
    return layer if any(layer.pad) else replace(layer, divisor="exclude_pad")


def sample(layers: list[Case], each: int, seed: int = 1) -> list[Case]:
    """Up to `each` layers of each kind of window: those with the lowest salted digests."""
    ranked = sorted(layers, key=lambda layer: (layer.window, digest(layer, str(seed))))
    return [
        layer
        for _, of_a_kind in groupby(ranked, lambda layer: layer.window)
        for layer in islice(of_a_kind, each)
    ]


def random_layer(name: str, rng: random.Random) -> Case:
    """A layer of the kind that networks have, with a million inputs or so."""
    rank = rng.choice([1, 2, 2, 2, 3])
    low, high = [(100, 8000), (7, 160), (6, 40)][rank - 1]
    spatial = tuple(round(low * (high / low) ** rng.random()) for _ in range(rank))
    channels = rng.choice([1, 3, 5, 12, 16, 24, 40, 64, 96, 100, 128, 192, 320, 512, 1000])
    elements = rng.randint(200_000, 2_000_000)
    channels = min(channels, max(1, 2 * elements // math.prod(spatial)))
    shape = (max(1, elements // (channels * math.prod(spatial))), channels, *spatial)
    kind = rng.random()
    if kind < 0.15:
        return Case(name, shape, spatial, (1,) * rank, (0,) * rank)
    if kind < 0.25:
        return Case(name, shape, bins=(rng.randint(2, 6),) * rank)
    kernel = min(rng.choice([2, 2, 3, 3, 3, 4, 5, 7, 9, 13]), *spatial)
    stride = min(rng.choice([1, 2, 2, 3, kernel]), kernel)
    pad = rng.choice([0, (kernel - 1) // 2])
    divisor = rng.choice(["include_pad", "exclude_pad"])
    return Case(name, shape, (kernel,) * rank, (stride,) * rank, (pad,) * rank, False, divisor)


def random_layers(count: int, seed: int) -> list[Case]:
    rng = random.Random(seed)
    return [random_layer(f"random_{seed}_{index}", rng) for index in range(count)]
