"""TensorFlow.js."""

import math
from dataclasses import replace

from ..pool import Pool, same_total
from .common import require

QUIRKS = [
    "same_unclamped",
    "width_uses_height",
    "unit_kernel_identity",
    "grad_divides_by_kernel",
    "grad_ignores_rounding",
]


def rule(layer, on):
    a, size = layer.args, layer.size
    k, s, pad, mode = a["filterSize"], a["strides"], a["pad"], a.get("dimRoundingMode")
    require(not (mode and isinstance(pad, str)))
    if pad == "same" and len(size) == 3 and "same_unclamped" in on:
        pad = [(t // 2, t - t // 2) for t in map(same_total, size, k, s)]
    elif isinstance(pad, str):
        pad = "same_upper" if pad == "same" else None
    else:
        pad = [(pad, pad)] * len(size) if isinstance(pad, int) else pad[1:-1]

    def sizes(mode):
        pool = Pool(k, s, pad=pad, output={"round": "nearest", None: "floor"}.get(mode, mode))
        if len(size) == 3:
            return [
                out if x >= 0 else 0
                for out, x in zip(pool.out(size), pool.slack(size), strict=True)
            ]
        if isinstance(a["pad"], int) and "width_uses_height" in on:
            pool = replace(pool, kernel=[k[0]] * 2, stride=[s[0]] * 2)
        return (
            pool.out(size)
            if mode or a["pad"] == "valid"
            else [
                math.trunc(x / step + 1)
                for x, step in zip(pool.slack(size), pool.stride, strict=True)
            ]
        )

    pool = back = Pool(k, s, pad=pad, output=sizes(mode), empty="nan" if len(size) == 2 else "zero")
    require(min(pool.output) >= 0)
    if "grad_divides_by_kernel" in on:
        back = replace(back, divisor="kernel")
    if "grad_ignores_rounding" in on and len(size) == 2:
        back = replace(
            back, output=[max(min(pair), 0) for pair in zip(sizes(None), pool.output, strict=True)]
        )
    if "unit_kernel_identity" in on and k == [1, 1] and pool.output == size:
        pool = Pool(k)
    return pool, back
