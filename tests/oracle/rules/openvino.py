"""OpenVINO's CPU plugin."""

import numpy as np

from ..pool import Pool
from .common import adaptive, nan_when_empty, require

QUIRKS = ["far_empty_window_is_zero"]
ROUNDING = {"floor": "floor", "ceil": "ceil", "ceil_torch": "ceil_drop"}


def rule(layer, on):
    a, size = layer.args, layer.size
    if "output_shape" in a:
        return adaptive(a["output_shape"], size)
    pairs = list(zip(a["pads_begin"], a["pads_end"], strict=True))
    auto_pad = a.get("auto_pad", "explicit")
    pad = {"explicit": pairs, "valid": None}.get(auto_pad, auto_pad)
    pool = Pool(
        a["kernel_shape"],
        a["strides"],
        a.get("dilations"),
        pad,
        ROUNDING[a.get("rounding_type", "floor")],
        "exclude_pad" if a["exclude_pad"] else "include_pad",
    )
    if not a["exclude_pad"]:
        pool.divisor = "kernel" if np.any(pool.pads(size)) else "exclude_pad"
    else:
        require([max(b, e) < span for _, span, _, _, b, e, _ in pool.axes(size)])
    pool.empty = nan_when_empty(on)
    require(min(pool.slack(size)) >= 0)
    require(a["opset"] > 1 or pool.output != "ceil_drop")
    return pool
