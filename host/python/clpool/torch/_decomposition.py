"""A layer in PyTorch's own operators, for export to ONNX.

It uses only forms on which the exporters and the runtimes agree: no ceil_mode, and no divisor.
"""

from __future__ import annotations

import math
from typing import Any

import torch
import torch.nn.functional as F

from .. import _native
from .._errors import UnsupportedError
from .._layer import Layer, Shape
from .._models.windows import Geometry, geometry_of
from .._staged import spatial_axes
from ._sizes import LARGE, example_layer, growth_of, resized


def pad(x: Any, begins: Shape, ends: Shape, mode: str = "zeros", value: float = 0) -> Any:
    pads = [size for pair in zip(begins[::-1], ends[::-1], strict=True) for size in pair]
    if not any(pads):
        return x
    return F.pad(x, pads, value=value) if mode == "zeros" else F.pad(x, pads, mode)


def signed_parts(pads: Shape) -> tuple[Shape, Shape]:
    return tuple(min(size, 0) for size in pads), tuple(max(size, 0) for size in pads)


def mean_of_taps(x: Any, g: Geometry, channels: int) -> Any:
    """Of windows that lie inside `x`."""
    if max(g.dilation) == 1:
        return getattr(F, f"avg_pool{len(g.kernel)}d")(x, g.kernel, g.stride)
    weights = torch.full((channels, 1, *g.kernel), 1 / math.prod(g.kernel), dtype=x.dtype)
    return getattr(F, f"conv{len(g.kernel)}d")(x, weights, None, g.stride, 0, g.dilation, channels)


def overhangs_at_any_size(layer: Layer, g: Geometry) -> Shape | None:
    """What each end pad lacks for the output size to round down. None if that varies."""
    overhangs = []
    for i, axis in enumerate(spatial_axes(layer)):
        growth = growth_of(layer, axis)
        if not growth or growth.output_axis is None or growth.stride != g.stride[i]:
            return None
        for size in range(LARGE, LARGE + g.stride[i]):
            other = (description := resized(layer, axis, size)) and geometry_of(description.desc)
            if other and (other.pad_begin, other.pad_end) != (g.pad_begin, g.pad_end):
                return None
        span = (g.kernel[i] - 1) * g.dilation[i] + 1
        overhangs.append(growth.offset - g.stride[i] + span - g.pad_begin[i] - g.pad_end[i])
    return tuple(overhangs)


def pool_windows(x: Any, layer: Layer, g: Geometry, channels: int) -> Any:
    overhangs = overhangs_at_any_size(layer, g)
    if overhangs is None:
        x = with_sizes(x, g)
        overhangs = tuple(
            (g.outputs[i] - 1) * g.stride[i]
            + (taps - 1) * g.dilation[i]
            + 1
            - (g.sizes[i] + g.pad_begin[i] + g.pad_end[i])
            for i, taps in enumerate(g.kernel)
        )
    is_plain = g.padding_mode == "zeros" and g.divisor != "fixed" and max(g.dilation) == 1
    is_plain &= g.pad_begin == g.pad_end and not any(overhangs) and len(g.kernel) < 3
    if is_plain and all(0 <= 2 * p <= k for p, k in zip(g.pad_begin, g.kernel, strict=True)):
        pool = getattr(F, f"avg_pool{len(g.kernel)}d")
        return pool(x, g.kernel, g.stride, g.pad_begin, False, g.divisor != "exclude_pad")

    (crop_begin, begins), (crop_end, ends) = signed_parts(g.pad_begin), signed_parts(g.pad_end)
    x, nothing = pad(x, crop_begin, crop_end), (0,) * len(begins)
    # The halving keeps onnxruntime from fusing the pads into the pool, where some releases misread
    # uneven ones.
    half = mean_of_taps(
        pad(pad(x, begins, ends, g.padding_mode), nothing, overhangs) * 0.5, g, channels
    )
    taps = math.prod(g.kernel)
    if g.divisor in ("kernel", "fixed"):
        return half * (2 if g.divisor == "kernel" else 2 * taps / g.fixed_divisor)
    pads_count = g.padding_mode != "zeros" or g.divisor == "include_pad"
    counted = pad(torch.ones_like(x[:1, :1]), begins, ends, value=float(pads_count))
    share = mean_of_taps(pad(counted, nothing, overhangs) * 0.5, g, 1)
    return half / (share if g.empty == "nan" else share.clamp(min=0.25 / taps))


def with_sizes(x: Any, g: Geometry) -> Any:
    """For a graph that suits these sizes alone: it then fails at others."""
    return x.reshape(x.shape[0], x.shape[1], *g.sizes)


def pool_bins(x: Any, layer: Layer, g: Geometry) -> Any:
    """Uneven adaptive bins, as a product with a matrix along each axis."""
    x = with_sizes(x, g)
    for axis, (size, outputs) in enumerate(zip(g.sizes, g.outputs, strict=True)):
        bins = [_native.window(layer._description.desc, axis, i) for i in range(outputs)]
        rows = [[(0 <= i - first < taps) / taps for first, taps, _ in bins] for i in range(size)]
        x = (x.transpose(2 + axis, -1) @ torch.tensor(rows, dtype=x.dtype)).transpose(2 + axis, -1)
    return x


def is_global(layer: Layer) -> bool:
    """Whether the window is the whole input at any size."""
    descriptions = [resized(layer, axis, LARGE) for axis in spatial_axes(layer)]
    geometries = [each and geometry_of(each.desc) for each in descriptions]
    return all(g and g.kernel == g.sizes and not any(g.pad_begin + g.pad_end) for g in geometries)


def in_pytorch_operators(x: Any, arguments: str) -> Any:
    layer = example_layer(x, arguments)
    if "int" in layer.dtype + layer.output_dtype:
        raise UnsupportedError("only float layers can be exported: quantise the ONNX model instead")
    axes, g = spatial_axes(layer), geometry_of(layer)
    is_last = axes.stop < x.ndim
    x = x.movedim(axes.stop, axes.start) if is_last else x
    outer = x.shape[: x.ndim - len(axes)]
    if len(outer) != 2:
        x = x.reshape(-1, *x.shape[len(outer) - 1 :])
    if is_global(layer):
        y = x.mean(tuple(range(2, x.ndim)), keepdim=True)
    elif not any(g.kernel):
        y = pool_bins(x, layer, g)
    else:
        y = pool_windows(x, layer, g, layer.shape[-1 if is_last else axes.start - 1])
    if len(outer) != 2:
        y = y.reshape(*outer, *y.shape[2:])
    if len(layer.output_shape) < len(layer.shape):  # Keras's global pooling
        y = y.flatten(len(outer) - 1)
    elif is_last:
        y = y.movedim(axes.start, axes.stop)
    if layer._description.clamps:
        y = y.clamp(*g.result_bounds)
    return y if layer.output_dtype == layer.dtype else y.to(getattr(torch, layer.output_dtype))
