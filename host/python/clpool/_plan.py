"""Plans, and the one-shot call that reuses them."""

from __future__ import annotations

import json
import marshal
import math
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeVar, get_args

import numpy as np

from . import _native
from ._arrays import Adapter, Operation, TorchBetweenGraphs, adapter_for, is_compiled_tensor
from ._contexts import context_for
from ._errors import InvalidArgumentError, require
from ._image2d import PACKING_NUMBERS, Image2D
from ._layer import Description, Layer, Quantization, Shape, Strides, to_json, type_name
from ._staged import is_linear

Array = TypeVar("Array")
Binding = Literal["specialised", "runtime", "one_shot"]

KERNELS_PER_PLAN = 16  # one for each direction, set of strides and context that it meets
CACHED_PLANS = 128
COMPILE_SECONDS = 1.0
INTEGERS = ("int8", "uint8")
NUMPY = adapter_for(np.ndarray)


class Choice(NamedTuple):
    """The kernel that a plan chose, its build options, and why."""

    variant: str
    defines: str
    reason: str


class Placement(NamedTuple):
    """A device's part in a plan on a Group."""

    choice: Choice | None  # None if it cannot serve the layer
    device: str
    images: int  # its share of the plan's batch
    seconds: float  # estimated for that whole batch on it alone; 0 if it was not timed
    reason: str
    failures: int  # of its dense forward runs so far
    last_failure: str


class Call(NamedTuple):
    """How a plan runs on arrays of some forms."""

    kernel: _native.Plan
    batch: int
    make_output: Callable[[], Any] | None


def build(
    describe: Callable[..., Description],
    binding: Binding,
    kernels: str | None,
    context: _native.Context,
    backward: bool,
    shape: Shape,
    strides: tuple[Strides, Strides],
    quantization: Quantization,
    packings: tuple[int, int],
) -> _native.Plan:
    """`shape` is the forward input's. Each pair is of the array read and the array written."""
    desc = describe(shape, strides[::-1] if backward else strides, quantization).desc
    return _native.create_plan(context, desc, backward, binding, kernels, packings)


def refuse_derivative(_: object) -> Any:
    raise InvalidArgumentError(
        "a layer that clamps or quantises has no derivative here: pool without clamp_min, "
        "clamp_max and an integer output_dtype, and do those steps in the framework"
    )


def adapter_to_use(x: Any, out: Any, device: Any) -> Adapter | None:
    """None where torch.compile can put the call in its graph. Otherwise it runs between graphs."""
    if x.__class__ is np.ndarray:
        return NUMPY
    if not is_compiled_tensor(x):
        return adapter_for(x.__class__)
    if out is None and (device is None or isinstance(device, (str, int))):
        return None
    return TorchBetweenGraphs()


def stage(
    adapter: Adapter | None, x: Any, out: Any, given: Any, source: tuple[Shape, str] | None
) -> Any:
    if adapter is None:
        from .torch._operator import stage as stage_in_pytorch

        return stage_in_pytorch(x, given, source)
    require(out is None, "`out` cannot be used in a trace, in a transform or with a Dask array")
    is_named = isinstance(given["device"], str | int | None)
    require(is_named, "a call in a graph takes its device by name or by index")
    return adapter.stage(x, given, source)


class Plan(Layer):
    """A layer with a compiled kernel, to call many times. Threads can share one.

    It takes the arguments of Layer, and:
      device   an index, "gpu", "cpu", "fpga", part of a name, a Group, or a PyOpenCL queue
      binding  "specialised" compiles the sizes in; with "runtime", a few programs serve any shape;
               "one_shot" is "runtime" unless the layer has been tuned or precompiled
      kernels  forces a family, such as "generic", or one variant

    Dense forward pooling is compiled at once. Backward, other strides and PyOpenCL's contexts are
    compiled when they are first met.
    """

    def __init__(
        self,
        shape: Iterable[SupportsIndex] | None = None,
        dtype: Any = None,
        /,
        *,
        channels_last: bool | None = None,
        like: str | None = None,
        device: Any = None,
        binding: Binding = "specialised",
        kernels: str | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(shape, dtype, channels_last=channels_last, like=like, **parameters)
        require(
            binding in get_args(Binding),
            f"binding is {binding!r}; it must be 'specialised', 'runtime' or 'one_shot'",
        )
        self._arguments |= {"device": device, "binding": binding, "kernels": kernels}
        self._context = context_for(device)
        self._bind(binding)
        shares = sorted(self.placement, key=lambda part: -part.images)
        busiest = next((part.choice for part in shares if part.choice), None)
        self.choice = busiest or Choice(*_native.choice(self._dense_kernel(self._context, False)))

    @property
    def placement(self) -> list[Placement]:
        """Where dense forward pooling goes on a Group, and why. It is empty on one device."""
        plan = self._dense_kernel(self._context, False)
        parts: list[Placement] = []
        while part := _native.placement(plan, len(parts)):
            parts.append(Placement(part[0] and Choice(*part[0]), *part[1]))
        return parts

    def __call__(self, x: Array, out: Array | None = None) -> Array:
        """Pools `x`, whose batch may be smaller than the plan's, into `out` or a new array."""
        y: Array = self._apply(x, out, False)
        return y

    def backward(self, dy: Array, out: Array | None = None) -> Array:
        """The input's gradient, from the output's."""
        dx: Array = self._apply(dy, out, True)
        return dx

    def _bind(self, binding: Binding) -> None:
        builder = partial(build, self._describe, binding, self._arguments["kernels"])
        self._kernel = lru_cache(KERNELS_PER_PLAN)(builder)
        self._calls: dict[Hashable, Call] = {}

    def _dense_kernel(self, context: _native.Context, backward: bool) -> _native.Plan:
        return self._kernel(context, backward, self.shape, (None, None), None, (0, 0))

    def _check(self, name: str, array: Any, shape: Shape, dtype: str) -> None:
        if array.shape != shape or type_name(array.dtype) != dtype:
            raise InvalidArgumentError(
                f"{name} is {type_name(array.dtype)} {tuple(array.shape)}, "
                f"but the plan takes {dtype} {shape}"
            )

    def _packing(self, array: Any) -> int:
        if not isinstance(array, Image2D):
            return 0
        require(self._description.batch_axes == 1, "an Image2D must have exactly one batch axis")
        require(
            array.channels_last == self.channels_last,
            f"the Image2D has channels_last={array.channels_last}, but the layer does not",
        )
        return PACKING_NUMBERS[array.packing]

    def _must_copy(self, adapter: Adapter, source: Any, strides: Shape, backward: bool) -> bool:
        # The library reads strides that are all 0 as dense, and refuses any 0 in a gradient.
        if not any(strides) or (backward and 0 in strides):
            return True
        if adapter.context(source) is not None or self._description.rounding_depends_on_strides:
            return False
        # The library takes several batch axes only where they are evenly spaced.
        batch_axes = self._description.batch_axes
        if any(strides[i - 1] != strides[i] * source.shape[i] for i in range(1, batch_axes)):
            return True
        # Fast kernels need contiguous rows or channels. Without either, copying first is faster.
        return 1 not in (strides[-1], strides[-2 if self.channels_last else batch_axes])

    def _output_quantization(self, quantization: Quantization) -> Quantization:
        if quantization is None or self.output_dtype not in INTEGERS:
            return None
        scale, zero_point = map(self._parameters.get, ("output_scale", "output_zero_point"))
        return scale or quantization[0], quantization[1] if zero_point is None else zero_point

    def _apply(self, x: Any, out: Any, backward: bool) -> Any:
        if x.__class__ is np.ndarray:  # which no framework watches
            return self._run(NUMPY, out, backward, x)
        adapter = adapter_to_use(x, out, self._arguments["device"])
        if adapter is None or adapter.is_staged(x):
            return self._stage(adapter, x, out, backward)
        return self._apply_now(adapter, x, out, backward)

    def _stage(self, adapter: Adapter | None, x: Any, out: Any, backward: bool) -> Any:
        batched = 1 if self._description.batch_axes else 0
        reads = self.output_shape if backward else self.shape
        if isinstance(x.shape, tuple) and tuple(x.shape[batched:]) != reads[batched:]:
            raise InvalidArgumentError(f"the input is {tuple(x.shape)}, but the plan takes {reads}")
        source = ((*x.shape[:batched], *self.shape[batched:]), self.dtype) if backward else None
        return stage(adapter, x, out, self._arguments, source)

    def _apply_now(self, adapter: Adapter, x: Any, out: Any, backward: bool) -> Any:
        if out is None and adapter.is_recorded(x):
            passes: tuple[Operation, Operation]
            passes = (self.backward, self) if backward else (self, self.backward)
            if not is_linear(self):
                passes = (refuse_derivative, refuse_derivative)
            return adapter.record(x, partial(self._run, adapter, None, backward), *passes)
        return self._run(adapter, out, backward, x)

    def _run(self, adapter: Adapter, out: Any, backward: bool, x: Any) -> Any:
        forms = adapter.forms(x, out)
        call = self._calls.get((backward, forms))
        if call is None:
            return self._check_and_run(adapter, out, backward, x, forms)
        kernel, batch, make_output = call
        if make_output:
            out = make_output()
        adapter.run(kernel, x, out, batch)
        return out

    def _check_and_run(
        self, adapter: Adapter, out: Any, backward: bool, x: Any, forms: Hashable
    ) -> Any:
        source, batch_axes = adapter.readable(x), self._description.batch_axes
        shapes = self.shape, self.output_shape
        if batch_axes and source.shape and source.shape[0] < self.shape[0]:
            shapes = (source.shape[0], *shapes[0][1:]), (source.shape[0], *shapes[1][1:])
        reads, writes = shapes[::-1] if backward else shapes
        types = self.dtype, self.output_dtype
        read_type, written_type = types[::-1] if backward else types
        self._check("the input", source, reads, read_type)
        source_strides, quantization = adapter.strides(source), adapter.quantization(source)
        if source_strides and self._must_copy(adapter, source, source_strides, backward):
            source, source_strides = adapter.dense(source), None
        make_output = None
        if out is None:
            # As in PyTorch, an input in torch.channels_last gives a result in that format.
            is_nchw = batch_axes == 1 and not self.channels_last
            channels_innermost = is_nchw and source_strides is not None and source_strides[1] == 1
            make_output = adapter.maker(
                source,
                writes,
                written_type,
                channels_innermost,
                self._output_quantization(quantization),
            )
            out = make_output()
        else:
            adapter.check_output(source, out)
            self._check("out", out, writes, written_type)
            matches = adapter.quantization(out) == self._output_quantization(quantization)
            require(matches, "out must have the result's scale and zero point")
        context, target_strides = adapter.context(source) or self._context, adapter.strides(out)
        require(not target_strides or any(target_strides), "out must not be a broadcast view")
        shape = shapes[0] if source_strides or target_strides else self.shape
        packings = self._packing(source), self._packing(out)
        kernel = self._kernel(
            context, backward, shape, (source_strides, target_strides), quantization, packings
        )
        batch = math.prod(reads[:batch_axes])
        adapter.run(kernel, source, out, batch)
        if forms is not None and source is x:
            if len(self._calls) >= KERNELS_PER_PLAN:
                self._calls.clear()
            self._calls[backward, forms] = Call(kernel, batch, make_output)
        return adapter.result(x, out)


class IntegerPlan(Plan):
    """A one-shot plan that is specialised once it has run for about as long as that takes.

    Only integer results are the same from every kernel. A float's last bits would change.
    """

    _seconds_left = COMPILE_SECONDS

    def _run(self, adapter: Adapter, out: Any, backward: bool, x: Any) -> Any:
        if self._seconds_left < 0:
            self._seconds_left = math.inf
            self._bind("specialised")
        start = perf_counter()
        y = super()._run(adapter, out, backward, x)
        self._seconds_left -= perf_counter() - start
        return y


@lru_cache(CACHED_PLANS)
def cached_plan(shape: Shape, dtype: str, device: Any, arguments: str) -> Plan:
    given = json.loads(arguments)
    given["binding"] = given.get("binding") or "one_shot"
    keeps_integers = dtype in INTEGERS and given.get("output_dtype", dtype) in INTEGERS
    kind = IntegerPlan if keeps_integers and given["binding"] == "one_shot" else Plan
    return kind(shape, dtype, device=device, **given)


@lru_cache(CACHED_PLANS)
def staged_plan(shape: Shape, dtype: str, arguments: str) -> Plan:
    """For a call from a graph, whose `arguments` have the device too."""
    given = json.loads(arguments)
    return cached_plan(shape, dtype, given.pop("device"), to_json(given))


@lru_cache(CACHED_PLANS)
def json_of_marshalled(arguments: bytes) -> str:
    return to_json(marshal.loads(arguments))


def json_of(arguments: dict[str, Any]) -> str:
    """Marshalling is several times quicker than JSON, and unlike equality tells 1 from 1.0. It
    refuses other types than Python's own, or turns them into bytes, which JSON refuses."""
    try:
        return json_of_marshalled(marshal.dumps(arguments))
    except (TypeError, ValueError):
        return to_json(arguments)


def avg_pool(x: Array, *, out: Array | None = None, device: Any = None, **arguments: Any) -> Array:
    """Pools `x` in one call. It takes the arguments of Plan, and keeps the latest 128 plans.

    The binding is "one_shot" by default, so that a new shape needs no program of its own.
    """
    y: Array
    adapter = adapter_to_use(x, out, device)
    if adapter is None or adapter.is_staged(x):
        y = stage(adapter, x, out, {**arguments, "device": device}, None)
        return y
    array = adapter.as_array(x)
    if device is None:
        device = getattr(array, "queue", None)
    plan = cached_plan(tuple(array.shape), type_name(array.dtype), device, json_of(arguments))
    y = plan._apply_now(adapter, array, out, False)
    return y
