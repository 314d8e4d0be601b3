"""Comparing two layers, window by window. The library says what each window is."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from .. import _native
from .._layer import Layer, Shape

OTHER_SIZE = "other output size"
OTHER_WINDOWS = "other windows"
OTHER_DIVISORS = "other divisors"


class Geometry(NamedTuple):
    """A resolved layer. Each Shape has an entry for each spatial axis."""

    desc: _native.Desc
    sizes: Shape
    outputs: Shape
    kernel: Shape
    stride: Shape
    dilation: Shape
    pad_begin: Shape
    pad_end: Shape
    divisor: str
    empty: str
    quantization: tuple[float, int]
    output_quantization: tuple[float, int]
    rounds_to_nearest: bool
    padding_mode: str
    fixed_divisor: int
    result_bounds: tuple[float, float]


def geometry_of(layer: Layer | _native.Desc) -> Geometry:
    desc = layer._description.desc if isinstance(layer, Layer) else layer
    return Geometry(desc, *_native.resolve(desc))


def as_float(layer: Layer) -> Layer:
    """A float32 layer with the same windows and divisors."""
    g = geometry_of(layer)
    if g.kernel == g.sizes and not any(g.pad_begin + g.pad_end) and math.prod(g.outputs) == 1:
        return Layer(layer.shape, "float32", channels_last=layer.channels_last, adaptive_output=1)
    return Layer(
        layer.shape,
        "float32",
        channels_last=layer.channels_last,
        kernel=g.kernel,
        stride=g.stride,
        dilation=g.dilation,
        pad_begin=g.pad_begin,
        pad_end=g.pad_end,
        output_size=g.outputs,
        divisor=g.divisor,
        empty=g.empty,
    )


class Window(NamedTuple):
    taps: range  # those on the input
    divisor: int


def window_of(layer: Geometry, axis: int, output: int, size: int, shift: int = 0) -> Window:
    """`size` is that of the real input, which starts at `shift` after a pad layer."""
    first, count, divisor = _native.window(layer.desc, axis, output)
    first, step = first - shift, layer.dilation[axis]
    taps = range(first, first + count * step, step)
    return Window(taps[max(0, -(first // step)) : max(0, -((first - size) // step))], divisor)


def runs_of_outputs(layer: Geometry, axis: int, pad: int) -> Iterator[range]:
    """Each output whose window may meet `pad` of padding, alone, and those between as one run."""
    count, edge = layer.outputs[axis], pad // layer.stride[axis] + 2
    inner = range(edge, count - edge)
    yield from (range(i, i + 1) for i in range(min(edge, count)))
    if inner:
        yield inner
    yield from (range(i, i + 1) for i in range(max(edge, count - edge), count))


def overhangs(layer: Geometry) -> list[int]:
    """How far each axis's last window reaches past the padding; negative if it stops short."""
    ends = map(sum, zip(layer.sizes, layer.pad_begin, layer.pad_end, strict=True))
    windows = zip(ends, layer.outputs, layer.stride, layer.kernel, layer.dilation, strict=True)
    return [(o - 1) * s + (k - 1) * d + 1 - end for end, o, s, k, d in windows]


def largest_pad(layer: Geometry) -> int:
    return max(map(abs, layer.pad_begin + layer.pad_end))


class Difference(NamedTuple):
    kind: str
    outputs: Shape  # the other layer's sizes
    # For each axis, the indices at which they differ; any output with such an index does.
    indices: list[list[range]]
    # With OTHER_DIVISORS, the other layer's result over this one's where that is furthest from 1.
    ratio: Fraction = Fraction(1)
    at: Shape = ()


def compare(layer: Geometry, other: Geometry, shifts: Shape = ()) -> Difference | None:
    """`other` may have gained a height of 1, or follow a pad layer with `shifts` at the front."""
    added = len(other.sizes) - len(layer.sizes)
    outputs = other.outputs[added:]
    if outputs != layer.outputs:
        extra = [range(*sorted(pair)) for pair in zip(layer.outputs, outputs, strict=True)]
        return Difference(OTHER_SIZE, outputs, [[run] if run else [] for run in extra])
    pad = max(largest_pad(layer), largest_pad(other))
    kind, indices, ratios = OTHER_DIVISORS, [], []
    for axis, size in enumerate(layer.sizes):
        differing: list[range] = []
        by_ratio: dict[Fraction, int] = {}
        for run in runs_of_outputs(layer, axis, pad):
            ours = window_of(layer, axis, run[0], size)
            theirs = window_of(other, axis + added, run[0], size, shifts[axis] if shifts else 0)
            ratio = Fraction(ours.divisor, theirs.divisor) if ours.taps and theirs.taps else 1
            by_ratio.setdefault(Fraction(ratio), run[0])
            if ours.taps != theirs.taps:
                kind = OTHER_WINDOWS
            if ours.taps != theirs.taps or ratio != 1:
                differing.append(run)
        indices.append(differing)
        ratios.append(by_ratio)
    if not any(indices) or not all(outputs):
        return None
    if kind == OTHER_WINDOWS:
        return Difference(kind, outputs, indices)
    highest, lowest = [max(axis) for axis in ratios], [min(axis) for axis in ratios]
    worst = highest if math.prod(highest) * math.prod(lowest) >= 1 else lowest
    at = tuple(axis[ratio] for axis, ratio in zip(ratios, worst, strict=True))
    return Difference(kind, outputs, indices, Fraction(math.prod(worst)), at)


def share_of_padding(layer: Geometry) -> float:
    """The largest part of a window's divisor that stands for padding."""
    real = 1.0
    for axis, size in enumerate(layer.sizes):
        runs = runs_of_outputs(layer, axis, largest_pad(layer))
        windows = (window_of(layer, axis, run[0], size) for run in runs)
        real *= min((len(w.taps) / w.divisor for w in windows if w.divisor), default=1)
    return 1 - real
