"""TensorFlow Lite."""

from ..pool import Pool
from .common import require
from .tensorflow import tensorflow_sizes

QUIRKS = []


def rule(layer, on):
    a, size = layer.args, layer.size
    require(a["stride_h"] > 0 and a["stride_w"] > 0)
    return tensorflow_sizes(
        Pool(
            [a["filter_height"], a["filter_width"]],
            [a["stride_h"], a["stride_w"]],
            pad="same_upper" if a["padding"] == "SAME" else None,
        ),
        size,
    )
