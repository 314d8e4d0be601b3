"""How a layer's result would differ elsewhere, in words."""

from itertools import count, takewhile

from . import _native
from ._layer import Layer

FRAMEWORKS = [str(name) for name in takewhile(bool, map(_native.framework_name, count()))]

SIZE, WINDOWS, DIVISORS = "another output size", "other windows", "other divisors"
# In the order of clpool_difference.
DIFFERENCES = [
    None,
    "a known bug",
    "other rounding",
    "other empty windows",
    DIVISORS,
    WINDOWS,
    SIZE,
    "no result",
]


def difference_by_default(layer: Layer, like: str) -> str | None:
    """If that framework is given the kernel, stride and padding, and keeps its default rules."""
    return DIFFERENCES[_native.difference_by_default(layer._desc, like)]


def windows_of(layer: Layer) -> list[tuple[int, int, int]]:
    sizes = layer.output_shape[1:-1] if layer.channels_last else layer.output_shape[2:]
    return [_native.window(layer._desc, axis, i) for axis, n in enumerate(sizes) for i in range(n)]


def difference_between(one: Layer, other: Layer) -> str | None:
    if one.output_shape != other.output_shape:
        return SIZE
    pairs = list(zip(windows_of(one), windows_of(other), strict=True))
    if any(a[:2] != b[:2] for a, b in pairs):
        return WINDOWS
    return DIVISORS if any(a != b for a, b in pairs) else None
