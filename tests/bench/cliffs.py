"""The layers of the search for cliffs: random ones of every kind that clpool takes."""

import math
import random
from dataclasses import replace

from .cases import BLOCKS, ELEMENT_BYTES, Case, Sizes

LEAST_BYTES, MOST_BYTES = 4e6, 32e6  # that a layer's batch is raised to
MOST_CHANNELS = 2048
SMALL_WINDOW = 7
TYPES = ["float32"] * 3 + list(ELEMENT_BYTES)


def log_uniform(rng: random.Random, low: float, high: float) -> int:
    return round(low * math.pow(max(high / low, 1), rng.random()))


def random_channels(rng: random.Random) -> int:
    power_of_two = 1 << rng.randint(3, int(math.log2(MOST_CHANNELS)))
    return rng.choice([rng.randint(1, 4), power_of_two, log_uniform(rng, 5, MOST_CHANNELS)])


def random_plane(rng: random.Random, most_elements: float, is_square: bool) -> Sizes:
    rank = rng.choice([1, 2, 2, 3])
    elements = max(log_uniform(rng, 3**rank, most_elements) for _ in range(2))
    shares = [1 if is_square else rng.uniform(0.2, 1) for _ in range(rank)]
    return tuple(max(round(math.pow(elements, share / sum(shares))), 2) for share in shares)


def random_axis(rng: random.Random, size: int, is_dilated: bool) -> Sizes:
    """Its kernel, stride, pad and dilation."""
    dilation = rng.randint(2, 4) if is_dilated else 1
    longest = (size - 1) // dilation + 1
    small = min(rng.randint(1, SMALL_WINDOW), longest)
    kernel = rng.choice([small, small, log_uniform(rng, 1, longest), rng.randint(1, longest)])
    stride = rng.choice([1, 1, 2, kernel, log_uniform(rng, 1, 2 * kernel)])
    half = ((kernel - 1) * dilation + 1) // 2
    return kernel, stride, rng.choice([0, half, rng.randint(0, half)]), dilation


def with_random_window(rng: random.Random, case: Case, is_square: bool) -> Case:
    plane, rank = case.shape[2:], case.rank
    drawn, copies = (plane[:1], rank) if is_square else (plane, 1)
    [kind] = rng.choices(["global", "adaptive", "dilated", "dense"], [1, 1, 1, 7])
    if kind == "global":
        return replace(case, kernel=plane, stride=(1,) * rank, pad=(0,) * rank)
    if kind == "adaptive":
        return replace(case, bins=tuple(log_uniform(rng, 1, size) for size in drawn) * copies)
    axes = [random_axis(rng, size, kind == "dilated") for size in drawn] * copies
    kernel, stride, pad, dilation = zip(*axes, strict=True)
    case = replace(case, kernel=kernel, stride=stride, pad=pad, ceil=rng.random() < 0.15)
    last_windows = zip(case.output_shape[2:], stride, pad, plane, strict=True)
    return replace(
        case,
        dilation=dilation if kind == "dilated" else (),
        ceil=case.ceil
        and kind == "dense"
        and all((m - 1) * s - p < n for m, s, p, n in last_windows),
        divisor=rng.choice(["include_pad", "exclude_pad"]),
        padding_mode=rng.choice(["zeros", "replicate", "reflect"]) if any(pad) else "zeros",
    )


def cliff_layer(name: str) -> Case:
    """The name is its seed."""
    rng = random.Random(name)
    dtype, least_bytes = rng.choice(TYPES), log_uniform(rng, LEAST_BYTES, MOST_BYTES)
    channels, is_square = random_channels(rng), rng.random() < 0.5
    plane = random_plane(rng, least_bytes / 2 / ELEMENT_BYTES[dtype] / channels, is_square)
    blocks = [layout for layout, block in BLOCKS.items() if channels % block == 0]
    is_backward = "float" in dtype and rng.random() < 0.4
    output = rng.choice(TYPES) if not is_backward and rng.random() < 0.1 else dtype
    case = Case(
        name,
        (1, channels, *plane),
        layout=rng.choice(["first", "last"] * 10 + blocks),
        dtype=dtype,
        direction="backward" if is_backward else "forward",
        converts_to="" if output == dtype else output,
        layer_set="cliffs",
    )
    return with_random_window(rng, case, is_square).enlarged(least_bytes)


def cliff_layers(count: int, seed: int) -> list[Case]:
    return [cliff_layer(f"cliff_{seed}_{index}") for index in range(count)]
