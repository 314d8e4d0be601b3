"""oneDNN."""

from ..pool import Pool
from .common import require

QUIRKS = []


def rule(layer, on):
    a, size = layer.args, layer.size
    pool = Pool(
        a["kernel"],
        a["strides"],
        [d + 1 for d in a["dilation"]],
        list(zip(a["padding_l"], a["padding_r"], strict=True)),
        tie="even",
        divisor="kernel" if "include" in a["algorithm"] else "exclude_pad",
    )
    if pool.divisor == "exclude_pad":
        require([max(b, e) < span and d <= n for n, span, _, d, b, e, _ in pool.axes(size)])
    return pool
