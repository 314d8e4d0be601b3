"""A worker's tensors, and the check of its results."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cases import ELEMENT_BYTES, SCALE, Case, Sizes

Array = NDArray[Any]

STORAGE = {"float32": "f4", "float16": "f2", "bfloat16": "i2", "int8": "i1", "uint8": "u1"}
STORAGE |= {"float64": "f8", "int16": "i2"}
# Wide enough for peers that round or sum less carefully, and far below the effect of a wrong tap.
TOLERANCE = {"float32": 1e-4, "float16": 4e-3, "bfloat16": 3e-2, "float64": 1e-9}
DISTINCT_VALUES = 100_003  # a prime, so that planes do not repeat
HUGE_PAGE = 2 << 20


@cache
def random_values(dtype: str) -> Array:
    rng = np.random.default_rng(0)
    if "int" in dtype:
        return rng.integers(-128, 128, DISTINCT_VALUES, np.int8).astype(STORAGE[dtype])
    values = rng.uniform(-1, 3, DISTINCT_VALUES).astype(np.float32)
    if dtype == "bfloat16":
        return (values.view(np.int32) >> 16).astype(np.int16)
    return values.astype(STORAGE[dtype])


def as_float64(stored: Array, dtype: str) -> Array:
    if dtype == "bfloat16":
        stored = (stored.astype(np.int32) << 16).view(np.float32)
    return stored.astype(np.float64)


class Arena:
    """Aligned memory, random when first handed out, that serves one case after another."""

    def __init__(self) -> None:
        self.memory: Array = np.empty(0)
        self.elements: Array = np.empty(0)
        self.dtype = ""

    def tensor(self, case: Case, shape: Sizes, dtype: str) -> Array:
        """An array whose axes are N, C and so on, laid out in memory as the case says."""
        count = math.prod(shape)
        if count > self.elements.size or dtype != self.dtype:
            self.refill(count, dtype)
        tensor = self.elements[:count].reshape(case.in_memory(shape))
        return np.moveaxis(tensor, -1, 1) if case.layout == "last" else tensor

    def refill(self, count: int, dtype: str) -> None:
        repeats = math.ceil(count / DISTINCT_VALUES)
        size = repeats * DISTINCT_VALUES * ELEMENT_BYTES[dtype]
        if size > self.memory.size:
            block = np.empty(size + HUGE_PAGE, np.uint8)
            self.memory = block[-block.ctypes.data % HUGE_PAGE :][:size]
        self.elements, self.dtype = self.memory[:size].view(STORAGE[dtype]), dtype
        self.elements.reshape(repeats, -1)[:] = random_values(dtype)


def poison(tensor: Array) -> None:
    tensor.view(f"i{tensor.itemsize}")[...] = -1


def axis_taps(case: Case, axis: int) -> tuple[Array, Array]:
    """For each tap and output of an axis, the input that it reads and the weight that it has."""
    size, outputs = case.shape[2 + axis], np.arange(case.output_shape[2 + axis])
    if case.bins:
        first, end = outputs * size // outputs.size, -(-(outputs + 1) * size // outputs.size)
        positions = first + np.arange((end - first).max())[:, None]
        real = counted = positions < end
    else:
        pad = case.pad[axis]
        taps = np.arange(case.kernel[axis]) * (case.dilation[axis] if case.dilation else 1)
        positions = outputs * case.stride[axis] - pad + taps[:, None]
        in_padded = positions < size + pad
        real = (positions >= 0) & (positions < size) if case.padding_mode == "zeros" else in_padded
        counted = in_padded if case.divisor == "include_pad" else real
    if case.padding_mode == "reflect":
        positions = size - 1 - abs(size - 1 - abs(positions))
    return positions.clip(0, size - 1), real / counted.sum(0)


def expected_planes(case: Case, planes: Array) -> Array:
    """Pools, or takes the gradient of, an array of planes, one axis at a time."""
    for axis in range(case.rank):
        source = np.moveaxis(planes, 1 + axis, -1)
        target = np.zeros((*source.shape[:-1], case.target_shape[2 + axis]))
        for inputs, weights in zip(*axis_taps(case, axis), strict=True):
            if case.backward:
                np.add.at(target.T, inputs, (source * weights).T)
            else:
                target += source[..., inputs] * weights
        planes = np.moveaxis(target, -1, 1 + axis)
    return planes


def mistake_in(case: Case, source: Array, target: Array) -> str | None:
    """What is wrong with a few planes of a result, from the first to the last, if anything."""
    if target.shape != case.target_shape:
        return f"its shape is {target.shape}, and should be {case.target_shape}"
    count = min(max(2**17 // math.prod(case.shape[2:]), 2), 64)
    chosen = np.unique(np.linspace(0, math.prod(case.shape[:2]) - 1, count).round().astype(int))
    planes = np.unravel_index(chosen, case.shape[:2])
    want = expected_planes(case, as_float64(source[planes], case.dtype)) * case.gain
    step = SCALE if case.gain > 1 else 1  # the real value of a stored 1
    is_integer = "int" in case.output_dtype
    allowed = 1.001 if is_integer else TOLERANCE[case.output_dtype] * abs(want).max()
    if case.relu6:
        want = want.clip(0, 6 / step)
    if is_integer:
        want = want.clip(np.iinfo(case.output_dtype).min, np.iinfo(case.output_dtype).max)
    error = abs(as_float64(target[planes], case.output_dtype) - want).max()
    return None if error <= allowed else f"it is off by {error:.3g}, past {allowed:.3g}"
