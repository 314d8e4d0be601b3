"""Ivy on its NumPy backend: the functional API and the torch frontend."""

import functools
from dataclasses import replace

import numpy as np

from ..pool import Pool, contract
from .common import adaptive, nan_when_empty, per_axis, require, symmetric

QUIRKS = ["far_empty_window_is_zero", "count_centres_padding"]


class CentredCount(Pool):
    """Counts real taps as if all padding, the overhang included, were split evenly."""

    def forward(self, x):
        size, counts = x.shape[2:], []
        for n, k, s, _, b, e, out in self.axes(size):
            start = np.arange(out) * s - max(b + e, (out - 1) * s + k - n) // 2
            counts.append(np.minimum(start + k, n) - np.maximum(start, 0))
        with np.errstate(divide="ignore", invalid="ignore"):
            return contract(x, self.plan(size)[0]) / functools.reduce(np.multiply.outer, counts)


def functional_args(a, size):
    """The functional API's arguments for the torch frontend's."""
    return dict(
        a,
        kernel=a["kernel_size"],
        strides=a.get("stride", a["kernel_size"]),
        padding=symmetric(per_axis(a.get("padding", 0), size)),
        count_include_pad=a.get("count_include_pad", True),
    )


def padding(value, size):
    if isinstance(value, str):
        return "same_upper" if value.upper() == "SAME" else None
    return symmetric(per_axis(value, size)) if isinstance(value, int) else value


def ceil_sizes(pool, size):
    for n, k, s, _, b, e, out in pool.axes(size):
        left_over, next_start = (n + b + e - k) % s, out * s - b
        limit = n if left_over <= e else n + e
        yield out + (left_over > 0 and next_start < limit)


def rule(layer, on):
    a, size = layer.args, layer.size
    if "output_size" in a:
        return adaptive(a["output_size"], size)
    if "torch" in layer.api:
        a = functional_args(a, size)
    divisor = "include_pad" if a.get("count_include_pad") else "exclude_pad"
    if len(size) > 1:
        divisor = a.get("divisor_override", divisor)
    kind = CentredCount if divisor == "exclude_pad" and "count_centres_padding" in on else Pool
    pool = kind(
        per_axis(a["kernel"], size),
        per_axis(a["strides"], size),
        pad=padding(a["padding"], size),
        divisor=divisor,
        empty=nan_when_empty(on),
    )
    require(np.min(pool.pads(size)) >= 0)
    if a.get("ceil_mode"):
        pool.output = list(ceil_sizes(pool, size))
    require(min(pool.out(size)) >= 0)
    if a.get("ceil_mode") and divisor == "include_pad" and min(pool.output) == 0:
        # Correcting the last window's divisor fails where there is no window.
        require(
            not np.any(pool.pads(size)) and pool.output == replace(pool, output="floor").out(size)
        )
    return pool
