"""MXNet."""

from dataclasses import replace

import numpy as np

from ..pool import Pool
from .common import adaptive, nan_when_empty, per_axis, require, symmetric

QUIRKS = ["far_empty_window_is_zero", "grad_divides_by_kernel"]


def operator_args(a, size):
    """The Pooling operator's arguments for a Gluon layer's."""
    kernel = a.get("pool_size", 2)
    return dict(
        kernel=kernel,
        stride=a.get("strides", kernel),
        pad=a.get("padding", 0),
        pooling_convention="full" if a.get("ceil_mode") else "valid",
        count_include_pad=a.get("count_include_pad", True),
    )


def uses_onednn(pool, layer, size):
    """Whether the layer is handed to oneDNN, which takes no sum and no overhanging window."""
    fits = pool.output == "floor" or not np.mod(pool.slack(size), pool.stride).any()
    return fits and pool.divisor != 1 and not layer.channels_last


def rule(layer, on):
    a, size = layer.args, layer.size
    if "Adaptive" in layer.api:
        return adaptive(a.get("output_size", 1), size)
    if "gluon" in layer.api:
        a = operator_args(a, size)
    divisor = "include_pad" if a.get("count_include_pad", True) else "exclude_pad"
    if a.get("pool_type") == "sum":
        divisor = 1
    convention = a.get("pooling_convention", "valid")
    if convention == "same":
        # MXNet reads three pads here, although it allows only one axis.
        require(len(size) == 1 and a.get("pad") == [0, 0, 0])
        a = dict(a, pad=0)
    if layer.is_global:
        return Pool(size, divisor=divisor)
    kernel, stride, pad = (
        per_axis(v, size) for v in (a["kernel"], a.get("stride", 1), a.get("pad", 0))
    )
    pool = Pool(
        kernel,
        stride,
        pad=symmetric(pad),
        divisor=divisor,
        output="floor" if convention == "valid" else "ceil",
    )
    require(min(pool.slack(size)) >= 0)
    onednn = uses_onednn(pool, layer, size)
    if onednn:
        unchecked = len(size) == 3 and pad[0] == pad[2] == 0 and divisor == "include_pad"
        require(unchecked or np.less(pad, kernel))
    if convention == "same":
        pool.output = [-(-size[0] // stride[0])]
        require(not onednn or kernel[0] <= stride[0])
    if len(size) == 3:
        pool.empty = nan_when_empty(on)
    # Backward asks the same question, but of the output's sizes.
    back_uses_onednn = uses_onednn(pool, layer, pool.out(size))
    if "grad_divides_by_kernel" in on and divisor == "include_pad" and back_uses_onednn:
        return pool, replace(pool, divisor="kernel")
    return pool
