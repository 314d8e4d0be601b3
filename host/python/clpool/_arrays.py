"""An adapter for each kind of array that a plan takes.

No framework is imported here. A caller that passes its arrays has put it in sys.modules already.
"""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from . import _native
from ._contexts import context_for
from ._errors import InvalidArgumentError, require
from ._image2d import Image2D
from ._layer import Quantization, Shape, Strides
from ._memory import BYTE, RECYCLED_FROM, array_maker

Operation = Callable[[Any], Any]


def dense_strides(shape: Shape, channels_innermost: bool) -> Shape:
    """In elements. With `channels_innermost`, axis 1 has stride 1, as in torch.channels_last."""
    order = (0, *range(2, len(shape)), 1) if channels_innermost else range(len(shape))
    strides, step = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis], step = step, step * max(shape[axis], 1)
    return tuple(strides)


@lru_cache(maxsize=8)
def numpy_type(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise InvalidArgumentError(f"NumPy has no {name} until ml_dtypes is imported") from None


class Adapter:
    """The adapter for NumPy arrays. Those for other kinds override what differs."""

    def forms(self, x: Any, out: Any) -> Hashable:
        """All that decides how a call is run, or None. A plan repeats a call with equal forms
        without any check but those made here."""
        if x.__class__ is not np.ndarray:
            return None
        if out is None:
            return x.shape, x.strides, x.dtype, x.flags.num
        if out.__class__ is not np.ndarray:
            return None
        return (
            x.shape, x.strides, x.dtype, x.flags.num,
            out.shape, out.strides, out.dtype, out.flags.num,
        )  # fmt: skip

    def as_array(self, x: Any) -> Any:
        """`x` in a form that has a shape and a dtype."""
        return x

    def readable(self, x: Any) -> Any:
        """`x`, or a copy if it is in a form that no kernel reads."""
        if x.flags.aligned and x.dtype.isnative:
            return x
        return x.astype(x.dtype.newbyteorder("="))

    def check_output(self, x: Any, out: Any) -> None:
        require(isinstance(out, np.ndarray) and out.flags.writeable, "out must be a writable array")
        require(out.flags.aligned and out.dtype.isnative, "out must be aligned and native-endian")

    def strides(self, array: Any) -> Strides:
        size = array.dtype.itemsize
        return None if array.flags.c_contiguous else tuple(step // size for step in array.strides)

    def dense(self, x: Any) -> Any:
        return np.ascontiguousarray(x)

    def quantization(self, array: Any) -> Quantization:
        return None

    def maker(
        self, x: Any, shape: Shape, dtype: str, channels_innermost: bool, quantization: Quantization
    ) -> Callable[[], Any]:
        """What makes a new array for the result."""
        strides = dense_strides(shape, True) if channels_innermost else None
        return array_maker(shape, numpy_type(dtype), strides)

    def context(self, x: Any) -> _native.Context | None:
        """Where the array lives, or None for host memory."""
        return None

    def run(self, plan: _native.Plan, x: Any, out: Any, batch: int) -> None:
        _native.run(plan, _native.address(x), _native.address(out), batch)

    def result(self, original: Any, out: Any) -> Any:
        return out

    def is_staged(self, x: Any) -> bool:
        """Whether the call must go into a graph of its framework's, to be run later."""
        return False

    def stage(self, x: Any, given: Mapping[str, Any], source: tuple[Shape, str] | None) -> Any:
        """`given` has avg_pool()'s arguments. Backward, `source` has the input's shape and type."""
        raise NotImplementedError

    def is_recorded(self, x: Any) -> bool:
        """Whether its framework must see the operation, to differentiate or replay it."""
        return False

    def record(self, x: Any, run: Operation, apply: Operation, transpose: Operation) -> Any:
        """Computes run(x) as a differentiable step of the framework.

        `apply` does what `run` does and `transpose` gives its gradient. Both are recorded in turn,
        so that higher derivatives work.
        """
        raise NotImplementedError


class ArrayLike(Adapter):
    """A list, or any other object that NumPy can read. The result is a NumPy array."""

    def as_array(self, x: Any) -> Any:
        if not hasattr(x, "__dlpack__") or hasattr(x, "__array__"):
            return np.asarray(x)
        try:
            return np.from_dlpack(x)
        except (BufferError, RuntimeError) as cause:
            raise InvalidArgumentError(
                f"an array given through DLPack must be on the CPU, in a type of NumPy's: {cause}"
            ) from None

    def readable(self, x: Any) -> Any:
        return super().readable(self.as_array(x))


class TensorFlow(Adapter):
    def __init__(self) -> None:
        self.tf: Any = sys.modules["tensorflow"]

    def as_array(self, x: Any) -> Any:
        is_eager = self.tf.executing_eagerly() and not self.tf.is_symbolic_tensor(x)
        require(is_eager, "a tensor in a graph has no values: call clpool in tf.py_function")
        return x

    def readable(self, x: Any) -> Any:
        return np.asarray(self.as_array(x))

    def check_output(self, x: Any, out: Any) -> None:
        raise InvalidArgumentError("TensorFlow's tensors cannot be written to, so leave out `out`")

    def result(self, original: Any, out: Any) -> Any:
        return self.tf.convert_to_tensor(out)

    def is_recorded(self, x: Any) -> bool:
        return bool(self.as_array(x).dtype.is_floating)

    def record(self, x: Any, run: Operation, apply: Operation, transpose: Operation) -> Any:
        step = self.tf.custom_gradient(lambda tensor: (run(tensor), lambda dy: transpose(dy)))
        return step(self.tf.convert_to_tensor(x))


class Jax(Adapter):
    """NumPy can view a JAX array on the CPU, and JAX can adopt an aligned NumPy one."""

    def readable(self, x: Any) -> Any:
        view_is_free = all(device.platform == "cpu" for device in x.devices())
        require(view_is_free, "a JAX array must be on the CPU")
        return np.asarray(x)

    def check_output(self, x: Any, out: Any) -> None:
        raise InvalidArgumentError("JAX arrays cannot be written to, so leave out `out`")

    def result(self, original: Any, out: Any) -> Any:
        return sys.modules["jax"].device_put(out, min(original.devices(), key=lambda d: d.id))


class Torch(Adapter):
    recycles = True  # the memory of large results

    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self.pre_dispatch = self.torch._C.DispatchKey.PreDispatch
        self.forward_ad = self.torch.autograd.forward_ad

    def forms(self, x: Any, out: Any) -> Hashable:
        if self.readable(x) is not x or x.is_quantized:
            return None
        if out is None:
            return x.shape, x.stride(), x.dtype
        self.check_output(x, out)
        return x.shape, x.stride(), x.dtype, out.shape, out.stride(), out.dtype

    def as_array(self, x: Any) -> Any:
        require(not x.is_nested, "a nested tensor has no one shape: pool each of its unbind()")
        return x

    def readable(self, x: Any) -> Any:
        require(x.is_cpu and x.layout is self.torch.strided, "a tensor must be dense, on the CPU")
        return x.resolve_neg() if x.is_neg() else x

    def check_output(self, x: Any, out: Any) -> None:
        require(isinstance(out, self.torch.Tensor), "out must be a PyTorch tensor, like the input")
        require(self.readable(out) is out, "out must not be a lazily negated view")
        if self.is_recorded(x) or self.is_recorded(out):
            raise InvalidArgumentError("`out` cannot be used with a gradient")
        self.torch.autograd.graph.increment_version(out)

    def strides(self, array: Any) -> Strides:
        return None if array.is_contiguous() else array.stride()

    def dense(self, x: Any) -> Any:
        return x.contiguous()

    def quantization(self, array: Any) -> Quantization:
        if not array.is_quantized:
            return None
        has_one = array.qscheme() == self.torch.per_tensor_affine
        require(has_one, "a quantized tensor must have one scale, and not one for each channel")
        return array.q_scale(), array.q_zero_point()

    def maker(
        self, x: Any, shape: Shape, dtype: str, channels_innermost: bool, quantization: Quantization
    ) -> Callable[[], Any]:
        """A float result must not be a view, or autograd would forbid changing it in place."""
        torch, strides = self.torch, dense_strides(shape, channels_innermost)
        element = getattr(torch, "q" + dtype if quantization else dtype)
        if quantization:
            scale, zero_point = quantization
            return lambda: torch._empty_affine_quantized(
                shape, scale=scale, zero_point=zero_point, dtype=element
            ).as_strided(shape, strides)
        make = partial(torch.empty_strided, dtype=element, device=x.device)
        if not self.recycles or (size := math.prod(shape) * element.itemsize) < RECYCLED_FROM:
            return partial(make, shape, strides)
        make_bytes = array_maker((size,), BYTE)
        return lambda: make((0,), (1,)).set_(
            torch.from_numpy(make_bytes()).untyped_storage(), 0, shape, strides
        )

    def run(self, plan: _native.Plan, x: Any, out: Any, batch: int) -> None:
        _native.run(plan, x.data_ptr(), out.data_ptr(), batch)

    def record(self, x: Any, run: Operation, apply: Operation, transpose: Operation) -> Any:
        from ._autograd import Linear

        return Linear.apply(x, run, apply, transpose)

    def is_recorded(self, x: Any) -> bool:
        if x.requires_grad and self.torch.is_grad_enabled():
            return True
        dual = self.forward_ad
        return dual._current_level >= 0 and dual.unpack_dual(x).tangent is not None

    def is_staged(self, x: Any) -> bool:
        core = self.torch._C
        return bool(
            core._are_functorch_transforms_active()
            or core._is_tracing()
            or core._len_torch_dispatch_stack()
            or core._dispatch_tls_is_dispatch_key_included(self.pre_dispatch)
        )

    def stage(self, x: Any, given: Mapping[str, Any], source: tuple[Shape, str] | None) -> Any:
        from .torch._operator import stage

        return stage(x, given, source)


class TorchSymbol(Torch):
    """A proxy, or a fake, functional or distributed tensor: it has no values at data_ptr()."""

    def is_staged(self, x: Any) -> bool:
        return True


class TorchBetweenGraphs(Torch):
    """Under torch.compile, for a call that no graph can hold."""

    recycles = False

    def forms(self, x: Any, out: Any) -> Hashable:
        return None

    def is_staged(self, x: Any) -> bool:
        return False


class JaxTracer(Adapter):
    def is_staged(self, x: Any) -> bool:
        return True

    def stage(self, x: Any, given: Mapping[str, Any], source: tuple[Shape, str] | None) -> Any:
        from ._jax import stage

        return stage(x, given, source)


class Dask(Adapter):
    def is_staged(self, x: Any) -> bool:
        return True

    def stage(self, x: Any, given: Mapping[str, Any], source: tuple[Shape, str] | None) -> Any:
        from ._dask import stage

        known = not any(map(math.isnan, x.shape))
        require(known, "the array's chunks have unknown sizes: call its compute_chunk_sizes()")
        return stage(x, given, source)


class PyOpenCl(Adapter):
    """Either tensor may be a PyOpenCL array or an Image2D."""

    def __init__(self) -> None:
        self.cl: Any = sys.modules["pyopencl"]

    def readable(self, x: Any) -> Any:
        require(x.queue is not None, "the array has no queue: use its with_queue()")
        self.buffer_and_offset(x)
        return x

    def buffer_and_offset(self, array: Any) -> tuple[int, int]:
        """The cl_mem, and the offset in elements."""
        if isinstance(array, Image2D):
            return array.image.int_ptr, 0
        buffer, size = array.base_data, array.dtype.itemsize
        is_buffer = buffer is None or isinstance(buffer, self.cl.MemoryObjectHolder)
        require(is_buffer, "a PyOpenCL array must be in a buffer, not in shared virtual memory")
        is_aligned = not any(step % size for step in (array.offset, *array.strides))
        require(is_aligned and array.dtype.isnative, "the array must be aligned and native-endian")
        return 0 if buffer is None else buffer.int_ptr, array.offset // size

    def check_output(self, x: Any, out: Any) -> None:
        is_on_device = isinstance(adapter_for(out.__class__), PyOpenCl)
        require(is_on_device, "out must be a PyOpenCL array or an Image2D, like the input")

    def strides(self, array: Any) -> Strides:
        return None if isinstance(array, Image2D) else super().strides(array)

    def dense(self, x: Any) -> Any:
        raise InvalidArgumentError("this PyOpenCL array is a broadcast view: pass a dense one")

    def maker(
        self, x: Any, shape: Shape, dtype: str, channels_innermost: bool, quantization: Quantization
    ) -> Callable[[], Any]:
        if isinstance(x, Image2D):
            return partial(Image2D, x.queue, shape, dtype, x.packing, channels_last=x.channels_last)
        element = numpy_type(dtype)
        strides = [element.itemsize * step for step in dense_strides(shape, channels_innermost)]
        return partial(
            self.cl.array.Array, x.queue, shape, element, allocator=x.allocator, strides=strides
        )

    def context(self, x: Any) -> _native.Context | None:
        return context_for(x.queue)

    def run(self, plan: _native.Plan, x: Any, out: Any, batch: int) -> None:
        events = [*x.events, *out.events]
        waits = struct.pack(f"{len(events)}P", *(event.int_ptr for event in events))
        places = self.buffer_and_offset(x), self.buffer_and_offset(out)
        done = _native.enqueue(plan, x.queue.int_ptr, *places, batch, waits)
        out.add_event(self.cl.Event.from_int_ptr(done, retain=False))


def has_own_dispatch(tensor_type: Any) -> bool:
    return tensor_type.__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__


def is_compiled_tensor(x: Any) -> bool:
    """Whether torch.compile is reading this code. It follows little else in this file."""
    torch = sys.modules.get("torch")
    if torch is None or not getattr(torch.compiler, "is_dynamo_compiling", bool)():
        return False
    return isinstance(x, torch.Tensor)


@lru_cache(maxsize=32)
def adapter_for(array_type: type) -> Adapter:
    def derives_from(module: str, name: str) -> bool:
        return module in sys.modules and issubclass(array_type, getattr(sys.modules[module], name))

    if derives_from("numpy.ma", "MaskedArray"):
        raise TypeError("a mask would be ignored: fill the array first, or pass its .data")
    if derives_from("torch.fx", "Proxy") or (
        derives_from("torch", "Tensor") and has_own_dispatch(array_type)
    ):
        return TorchSymbol()
    adapters = {
        ("numpy", "ndarray"): Adapter,
        ("tensorflow", "Tensor"): TensorFlow,
        ("tensorflow", "Variable"): TensorFlow,
        ("torch", "Tensor"): Torch,
        ("jax.core", "Tracer"): JaxTracer,
        ("dask.array", "Array"): Dask,
        ("jax", "Array"): Jax,
        ("pyopencl.array", "Array"): PyOpenCl,
        (Image2D.__module__, "Image2D"): PyOpenCl,
    }
    return next((make() for base, make in adapters.items() if derives_from(*base)), ArrayLike())
