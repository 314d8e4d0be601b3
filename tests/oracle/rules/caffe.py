"""Caffe."""

import numpy as np

from ..pool import Pool
from .common import nan_when_empty, require, symmetric

QUIRKS = ["far_empty_window_is_zero"]


def rule(layer, on):
    a, size = layer.args, layer.size
    if layer.is_global:
        return Pool(size)
    k, p = [a["kernel_h"], a["kernel_w"]], [a.get("pad_h", 0), a.get("pad_w", 0)]
    pool = Pool(
        k,
        [a.get("stride_h", 1), a.get("stride_w", 1)],
        pad=symmetric(p),
        output="ceil_drop" if any(p) else "ceil",
        divisor="include_pad",
        empty=nan_when_empty(on),
    )
    require(all(np.less(p, k)) and min(pool.out(size)) > 0)
    return pool
