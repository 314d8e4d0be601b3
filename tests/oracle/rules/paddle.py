"""PaddlePaddle."""

import math
from dataclasses import replace

from ..pool import Pool
from .common import adaptive, nan_when_empty, per_axis, require, symmetric

QUIRKS = ["override_scales_average", "far_empty_window_is_zero"]


def padding(value, layer):
    if isinstance(value, str):
        return "same_upper" if value.upper() == "SAME" else None
    value = per_axis(value, layer.size)
    if isinstance(value[0], list):
        return value[1:-1] if layer.channels_last else value[2:]
    if len(value) == len(layer.size):
        return symmetric(value)
    return list(zip(value[::2], value[1::2], strict=True))


def rule(layer, on):
    a, size = layer.args, layer.size
    if "output_size" in a:
        return adaptive(a["output_size"], size)
    kernel = per_axis(a["kernel_size"], size)
    stride = per_axis(a.get("stride", kernel), size)
    given = Pool(kernel, stride, pad=padding(a.get("padding", 0), layer))
    ceil_mode = a.get("ceil_mode", False)
    require(given.pad is not None or not ceil_mode)
    output = [
        math.trunc((x + ceil_mode * (s - 1)) / s) + 1
        for x, s in zip(given.slack(size), stride, strict=True)
    ]
    require(min(output) >= 0)
    # The end pads only size the output: the kernels take the begin pads for both ends.
    pool = Pool(
        kernel,
        stride,
        pad=symmetric(b for b, _ in given.pads(size)),
        output=output,
        divisor="exclude_pad" if a.get("exclusive", True) else "include_pad",
        empty=nan_when_empty(on),
    )
    if "divisor_override" not in a:
        return pool
    if "override_scales_average" in on:
        return replace(pool, gain=math.prod(kernel) / a["divisor_override"])
    return replace(pool, divisor=a["divisor_override"])
