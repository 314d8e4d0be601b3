"""Finds the random layers that a GPU is estimated to be slowest on. Nothing is compiled.

    PYTHONPATH=tests python3 tests/kernels/gpu/cliffs.py [OPTION]...

The layers have a million elements or more in an image, and any type, layout, direction, padding
and window.
"""

import argparse
import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from probe import H100, SEED, choose_for

LEAST_ELEMENTS = 1 << 20


def joined(sizes: list[int]) -> str:
    return "x".join(map(str, sizes))


def log_uniform(draw: random.Random, low: int, high: int) -> int:
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))


def random_windows(draw: random.Random, sizes: list[int]) -> list[str]:
    if draw.random() < 0.1:
        return [f"--adaptive-output={joined([log_uniform(draw, 1, size) for size in sizes])}"]
    dilation = draw.choice([1, 1, 1, 1, 2, 3])
    longest = draw.choice([5, 15, max(sizes)])
    kernel = [log_uniform(draw, 2, min(longest, size // dilation)) for size in sizes]
    stride = [draw.choice([1, 1, 2, log_uniform(draw, 1, taps), taps]) for taps in kernel]
    pad = [draw.choice([0, taps // 2, taps // 2, taps - 1]) * dilation for taps in kernel]
    crop = int(draw.random() < 0.1)
    return [
        f"--kernel={joined(kernel)}",
        f"--stride={joined(stride)}",
        f"--dilation={dilation}",
        f"--pad-begin={joined([each or -crop for each in pad])}",
        f"--pad-end={joined([each or crop for each in pad])}",
        f"--padding-mode={draw.choice(['zeros', 'zeros', 'replicate', 'reflect'])}",
        f"--divisor={draw.choice(['exclude_pad', 'include_pad'])}",
    ]


def random_layers(count: int, seed: int | str) -> Iterator[list[str]]:
    """As options of the command."""
    draw = random.Random(seed)
    for _ in range(count):
        rank = draw.choice([1, 2, 2, 3])
        channels = draw.choice([1, 2, 3, 4, log_uniform(draw, 5, 512)])
        sizes = [16] * rank
        while channels * math.prod(sizes) < LEAST_ELEMENTS:
            axis = draw.randrange(rank)
            sizes[axis] = round(sizes[axis] * draw.uniform(1, 3))
        layout = draw.choice(["first", "last"])
        shape = [2, channels, *sizes] if layout == "first" else [2, *sizes, channels]
        backward = draw.random() < 0.5
        dtype = draw.choice(["float32", "float16", "bfloat16" if backward else "int8"])
        words = [f"--shape={joined(shape)}", f"--channels-{layout}", f"--dtype={dtype}"]
        yield words + random_windows(draw, sizes) + ["--backward"] * backward


def estimate(layer: list[str], profile: Path) -> tuple[float, str]:
    """The time as a multiple of a copy's, and the variant. The generic kernel has no estimate."""
    choice = choose_for(*layer, f"--profile={profile}")
    found = re.search(rf"{choice.variant}: estimated at (\S+)", choice.reason)
    return float(found[1]) if found else math.inf, choice.variant


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--profile", type=Path, default=H100)
    parser.add_argument("--binding", default="specialised")
    parser.add_argument("--layers", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--worst", type=int, default=10, help="how many to print")
    arguments = parser.parse_args()
    rows = sorted(
        (*estimate([*layer, f"--binding={arguments.binding}"], arguments.profile), layer)
        for layer in random_layers(arguments.layers, arguments.seed)
    )
    print(dict(Counter(variant for _, variant, _ in rows)))
    print(*(f"{share}%: {rows[(len(rows) - 1) * share // 100][0]:g}" for share in (50, 90, 99)))
    for cost, variant, layer in rows[len(rows) - arguments.worst :]:
        print(f"{cost:5g}", variant, *layer)


if __name__ == "__main__":
    main()
