"""TensorFlow, and Keras on it."""

import math
from dataclasses import replace

import numpy as np

from ..pool import Pool
from .common import require

QUIRKS = []


def tensorflow_sizes(pool, size):
    """Like floor, but the whole quotient is truncated; a negative size is an error."""
    out = [
        math.trunc(x / s + 1)
        for x, s in zip(pool.slack(size), pool.stride or [1] * len(size), strict=True)
    ]
    require(min(out) >= 0)
    return replace(pool, output=out)


def rule(layer, on):
    a, size = layer.args, layer.size
    if layer.is_global:
        return Pool(size)
    padding = a.get("padding", "valid")
    require(isinstance(padding, str))
    pad = "same_upper" if padding.upper() == "SAME" else None
    if "window_shape" not in a:
        kernel = a.get("ksize") or a["pool_size"]
        return tensorflow_sizes(Pool(kernel, a.get("strides", kernel), pad=pad), size)
    pool = Pool(a["window_shape"], a.get("strides", [1] * len(size)), a["dilations"], pad)
    require(np.less_equal(pool.stride, pool.kernel))
    require(max(pool.dilation) == 1 or (max(pool.stride) == 1 and not pad))
    return tensorflow_sizes(pool, size)
