"""Flax."""

from ..pool import Pool

QUIRKS = []


def rule(layer, on):
    a = layer.args
    pad = a.get("padding", "VALID")
    if isinstance(pad, str):
        pad = {"VALID": None, "SAME": "same_upper", "SAME_LOWER": "same_lower"}[pad]
    return Pool(
        a["window_shape"],
        a.get("strides"),
        pad=pad,
        empty="nan",
        divisor="kernel" if a.get("count_include_pad", True) else "exclude_pad",
    )
