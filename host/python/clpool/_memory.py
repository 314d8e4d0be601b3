"""Host memory for results.

A large block comes from the system as new pages, which take longer to clear than to pool into. So
the blocks of large results that have been dropped are kept for later ones.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from . import _native
from ._layer import Shape, Strides

ALIGNMENT = 64  # a cache line, and what JAX needs in order to adopt memory
PAGE_BYTES = 4096
RECYCLED_FROM = 4 << 20  # bytes; from here on, NumPy also asks for huge pages
MOST_SPARE_BYTES = 256 << 20

BYTE = np.dtype(np.uint8)


class Lease:
    """The base of every array over a large block. It gives the block back when the last is gone."""

    spares: ClassVar[dict[int, Any]] = {}  # by size, oldest first

    def __init__(self, block: Any) -> None:
        self.block = block
        self.__array_interface__ = block.__array_interface__

    def __del__(self) -> None:
        """It takes no lock, since a garbage collection can call it from anywhere."""
        self.spares[self.block.size] = self.block
        sizes = list(self.spares)
        while sum(sizes) > MOST_SPARE_BYTES:
            self.spares.pop(sizes.pop(0), None)


def recycled_block(size: int, dtype: np.dtype[Any]) -> Any:
    block = Lease.spares.pop(size, None)
    return np.asarray(Lease(np.empty(size, dtype) if block is None else block))


def array_maker(shape: Shape, dtype: np.dtype[Any], strides: Strides = None) -> Callable[[], Any]:
    """What makes new, aligned arrays of one form. Their strides leave no gaps."""
    size = math.prod(shape) * dtype.itemsize
    new_block: Callable[..., Any]
    new_block, boundary = (
        (recycled_block, PAGE_BYTES) if size >= RECYCLED_FROM else (np.empty, ALIGNMENT)
    )
    byte_strides = strides and tuple(step * dtype.itemsize for step in strides)

    def make() -> Any:
        block = new_block(size + boundary, BYTE)
        return np.ndarray(shape, dtype, block, -_native.address(block) % boundary, byte_strides)

    return make
