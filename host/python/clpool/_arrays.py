"""The kinds of array that a plan takes. PyTorch, JAX and PyOpenCL are imported only by the caller,
who has them if it passes their arrays."""

from __future__ import annotations

import math
import struct
import sys
from functools import lru_cache
from typing import Any

import numpy as np

from . import _native
from ._contexts import context_for
from ._errors import InvalidArgumentError, require

Shape = tuple[int, ...]
Strides = Shape | None  # in elements; None is row-major and dense

ALIGNMENT = 64  # a cache line, and what JAX needs in order to adopt memory
# In bytes, as in NumPy. Faulting a new output in by small pages takes ten times as long as pooling.
HUGE_PAGES_FROM = 4 << 20


def in_elements(array: Any) -> Strides:
    size = array.dtype.itemsize
    return None if array.flags.c_contiguous else tuple(stride // size for stride in array.strides)


class NumPy:
    """It also gives the other kinds their interface and their defaults."""

    def readable(self, x: Any) -> Any:
        """`x`, or a copy if it is in a form that no kernel reads."""
        if not isinstance(x, np.ndarray):
            x = np.asarray(x)
        if x.flags.aligned and x.dtype.isnative:
            return x
        return x.astype(x.dtype.newbyteorder("="))

    def check_output(self, x: Any, out: Any) -> None:
        require(isinstance(out, np.ndarray) and out.flags.writeable, "out must be a writable array")
        require(out.flags.aligned and out.dtype.isnative, "out must be aligned and native-endian")

    def strides(self, array: Any) -> Strides:
        return in_elements(array)

    def dense(self, x: Any) -> Any:
        return np.ascontiguousarray(x)

    def empty(self, x: Any, shape: Shape) -> Any:
        block = np.empty(math.prod(shape) * x.itemsize + ALIGNMENT, np.uint8)
        return np.ndarray(shape, x.dtype, block, -_native.address(block) % ALIGNMENT)

    def permuted(self, array: Any, axes: Shape) -> Any:
        return array.transpose(axes)

    def context(self, x: Any) -> _native.Context | None:
        """Where the array lives, or None for host memory."""
        return None

    def run(self, plan: _native.Plan, x: Any, out: Any) -> None:
        _native.run(plan, _native.address(x), _native.address(out), x.shape[0])

    def result(self, original: Any, out: Any) -> Any:
        return out

    def is_recorded(self, x: Any) -> bool:
        """Whether its framework must see the operation, to differentiate or replay it."""
        return False


class Jax(NumPy):
    """NumPy can view a JAX array on the CPU, and JAX can adopt an aligned NumPy one."""

    def readable(self, x: Any) -> Any:
        view_is_free = all(device.platform == "cpu" for device in x.devices())
        require(view_is_free, "a JAX array must be on the CPU")
        return np.asarray(x)

    def check_output(self, x: Any, out: Any) -> None:
        raise InvalidArgumentError("JAX arrays cannot be written to, so leave out `out`")

    def result(self, original: Any, out: Any) -> Any:
        return sys.modules["jax"].device_put(out, min(original.devices(), key=lambda d: d.id))


class Torch(NumPy):
    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]

    def readable(self, x: Any) -> Any:
        require(x.is_cpu and x.layout is self.torch.strided, "a tensor must be dense, on the CPU")
        return x.resolve_neg() if x.is_neg() else x

    def check_output(self, x: Any, out: Any) -> None:
        require(isinstance(out, self.torch.Tensor), "out must be a PyTorch tensor, like the input")
        require(self.readable(out) is out, "out must not be a lazily negated view")
        if self.is_recorded(x) or self.is_recorded(out):
            raise InvalidArgumentError("`out` cannot be used with a gradient or in a trace")
        self.torch.autograd.graph.increment_version(out)

    def strides(self, array: Any) -> Strides:
        return None if array.is_contiguous() else array.stride()

    def dense(self, x: Any) -> Any:
        return x.contiguous()

    def empty(self, x: Any, shape: Shape) -> Any:
        out = x.new_empty(shape)
        if out.nbytes >= HUGE_PAGES_FROM:
            _native.prefer_huge_pages(out.data_ptr(), out.nbytes)
        return out

    def permuted(self, array: Any, axes: Shape) -> Any:
        return array.permute(axes)

    def run(self, plan: _native.Plan, x: Any, out: Any) -> None:
        _native.run(plan, x.data_ptr(), out.data_ptr(), x.shape[0])

    def is_recorded(self, x: Any) -> bool:
        torch = self.torch
        return bool(
            (x.requires_grad and torch.is_grad_enabled())
            or torch.jit.is_tracing()
            or torch.autograd.forward_ad.unpack_dual(x).tangent is not None
        )


class PyOpenCl(NumPy):
    def __init__(self) -> None:
        self.cl: Any = sys.modules["pyopencl"]

    def readable(self, x: Any) -> Any:
        require(x.queue is not None, "the array has no queue: use its with_queue()")
        self.place(x)
        return x

    def place(self, array: Any) -> tuple[int, int]:
        """The cl_mem, and the offset in elements."""
        buffer, size = array.base_data, array.dtype.itemsize
        is_buffer = buffer is None or isinstance(buffer, self.cl.MemoryObjectHolder)
        require(is_buffer, "a PyOpenCL array must be in a buffer, not in shared virtual memory")
        is_aligned = not any(step % size for step in (array.offset, *array.strides))
        require(is_aligned and array.dtype.isnative, "the array must be aligned and native-endian")
        return 0 if buffer is None else buffer.int_ptr, array.offset // size

    def check_output(self, x: Any, out: Any) -> None:
        require(
            isinstance(out, self.cl.array.Array), "out must be a PyOpenCL array, like the input"
        )

    def dense(self, x: Any) -> Any:
        raise InvalidArgumentError("this PyOpenCL array is a broadcast view: pass a dense one")

    def empty(self, x: Any, shape: Shape) -> Any:
        return self.cl.array.Array(x.queue, shape, x.dtype, allocator=x.allocator)

    def context(self, x: Any) -> _native.Context | None:
        return context_for(x.queue)

    def run(self, plan: _native.Plan, x: Any, out: Any) -> None:
        events = [*x.events, *out.events]
        waits = struct.pack(f"{len(events)}P", *(event.int_ptr for event in events))
        places = self.place(x), self.place(out)
        done = _native.enqueue(plan, x.queue.int_ptr, *places, x.shape[0], waits)
        out.add_event(self.cl.Event.from_int_ptr(done, retain=False))


@lru_cache(maxsize=32)
def kind_of(array_type: type) -> NumPy:
    def derives_from(module: str, name: str) -> bool:
        return module in sys.modules and issubclass(array_type, getattr(sys.modules[module], name))

    if derives_from("numpy.ma", "MaskedArray"):
        raise TypeError("a mask would be ignored: fill the array first, or pass its .data")
    kinds = {
        ("torch", "Tensor"): Torch,
        ("jax", "Array"): Jax,
        ("pyopencl.array", "Array"): PyOpenCl,
    }
    return next((kind() for base, kind in kinds.items() if derives_from(*base)), NumPy())
