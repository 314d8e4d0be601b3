"""Pooling a Dask array, a chunk at a time. The library's tiler gives each chunk's halo."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from . import _native
from ._arrays import Adapter, numpy_type
from ._contexts import context_for
from ._errors import require
from ._layer import Layer, Shape, to_json, type_name
from ._memory import array_maker
from ._staged import layer_for, spatial_axes

Span = tuple[int, int]  # the first index, and how many


def output_spans(input_chunks: Shape, outputs: int) -> list[Span]:
    """The outputs of an axis, cut in the proportions of its inputs."""
    size = sum(input_chunks)
    cuts = sorted({0, *(end * outputs // size for end in itertools.accumulate(input_chunks))})
    return [(first, end - first) for first, end in itertools.pairwise(cuts)]


def tile_of(layer: Layer, spans: list[Span], batch: int = 1, channels: int = 1) -> Any:
    first, count = zip(*spans, strict=True)
    return _native.tile(layer._description.desc, first, count, batch, channels)


def along(axis: int, index: slice | int) -> tuple[slice | int, ...]:
    return (*[slice(None)] * axis, index)


def with_halos(x: Any, layer: Layer, spans: list[list[Span]]) -> Any:
    """`x` with one chunk for each tile, which repeats the inputs that neighbours share."""
    for i, axis in enumerate(spatial_axes(layer)):
        parts = []
        for span in spans[i]:
            box = [span if j == i else each[0] for j, each in enumerate(spans)]
            _, first, count, _, _ = tile_of(layer, box)
            parts.append(x[along(axis, slice(first[i], first[i] + count[i]))].rechunk({axis: -1}))
        x = da.concatenate(parts, axis)
    return x


def pool_chunk(
    shape: Shape, arguments: str, spans: list[list[Span]], chunk: Any, block_id: Shape
) -> Any:
    adapter, given = Adapter(), json.loads(arguments)
    require(type(chunk) is np.ndarray or isinstance(chunk, np.memmap), "chunks must be NumPy's")
    layer = layer_for(shape, type_name(chunk.dtype), arguments)
    axes = spatial_axes(layer)
    wanted = [spans[i][block_id[axis]] for i, axis in enumerate(axes)]
    before, after = chunk.shape[: axes.start], chunk.shape[axes.stop :]
    batch, channels = math.prod(before if after else before[:-1]), (after or before)[-1]
    desc, _, _, first, count = tile_of(layer, wanted, max(batch, 1), max(channels, 1))
    out = array_maker((*before, *count, *after), numpy_type(layer.output_dtype))()
    if out.size:
        context, binding = context_for(given.get("device")), given.get("binding") or "one_shot"
        plan = _native.create_plan(context, desc, False, binding, given.get("kernels"), (0, 0))
        adapter.run(plan, adapter.dense(adapter.readable(chunk)), out, batch)
    kept = (slice(at - start, at - start + n) for (at, n), start in zip(wanted, first, strict=True))
    return out[(*[slice(None)] * len(before), *kept)]


def stage(x: Any, given: Mapping[str, Any], source: tuple[Shape, str] | None) -> Any:
    arguments = to_json(given)
    require(not source, "a Dask array has no backward pass")
    layer = layer_for(x.shape, type_name(x.dtype), arguments)
    axes, dtype = spatial_axes(layer), numpy_type(layer.output_dtype)
    if 0 in layer.output_shape:
        return da.empty(layer.output_shape, dtype=dtype)
    outputs = _native.resolve(layer._description.desc)[1]
    spans = [output_spans(x.chunks[axis], n) for axis, n in zip(axes, outputs, strict=True)]
    x = with_halos(x, layer, spans)
    chunks = list(x.chunks)
    chunks[axes.start : axes.stop] = (tuple(count for _, count in each) for each in spans)
    pool = partial(pool_chunk, layer.shape, arguments, spans)
    y = x.map_blocks(pool, chunks=tuple(chunks), meta=np.empty((0,) * x.ndim, dtype))
    # Keras's global pooling drops the pooled axes.
    return y if y.ndim == len(layer.output_shape) else y.squeeze(tuple(axes))
