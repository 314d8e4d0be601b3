"""Layers. Parameters reach the library as text, so the package holds no pooling rule."""

import json
import operator
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from . import _native

LAYOUTS = {None: 0, False: 1, True: 2}  # clpool_layout, by channels_last


@lru_cache(maxsize=64)
def type_name(dtype: Any) -> str:
    """Of a NumPy, JAX or PyTorch type, or of its name."""
    name = str(dtype).removeprefix("torch.")
    if name != str(dtype):
        return name
    try:
        return str(np.dtype(dtype).name)
    except TypeError:  # bfloat16 without ml_dtypes, or else something for the library to refuse
        return name


def as_plain_value(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a parameter must be a number, a word or a list, not {value!r}")
    return value.tolist()


to_json = json.JSONEncoder(default=as_plain_value, ensure_ascii=False).encode


def words_of(parameters: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(f"{name}={to_json(value)}" for name, value in parameters.items())


class Quirk(NamedTuple):
    """A bug that the framework would meet in a layer, and that clpool does not copy."""

    name: str
    behaviour: str
    backward_only: bool
    conditional: bool  # it also depends on the values, or on the framework's settings


class Layer:
    """A pooling layer, checked and resolved. It needs no device.

    `shape` is the input's, with the largest batch: N, C and one to three spatial axes, or with
    `channels_last` C at the end. Left as None, that follows the framework that `like` names.
    `parameters` are clpool's own, or that framework's.
    """

    def __init__(
        self,
        shape: Iterable[SupportsIndex],
        dtype: Any,
        *,
        channels_last: bool | None = None,
        like: str | None = None,
        **parameters: object,
    ) -> None:
        self.shape = tuple(map(operator.index, shape))
        self.dtype = type_name(dtype)
        layout = LAYOUTS[None if channels_last is None else bool(channels_last)]
        self._desc, self.output_shape, self.channels_last, quirks = _native.describe(
            self.dtype, self.shape, layout, like, words_of(parameters)
        )
        self.quirks = [Quirk(*quirk) for quirk in quirks]
        self._arguments: dict[str, Any] = {"channels_last": channels_last, "like": like}
        self._arguments |= json.loads(to_json(parameters))

    def __reduce__(self) -> tuple[Any, ...]:
        """A model that holds a plan can be saved, or sent to a worker, which plans it again."""
        return partial(type(self), **self._arguments), (self.shape, self.dtype)

    def __deepcopy__(self, memo: object) -> "Layer":
        """A layer never changes, and a PyOpenCL queue cannot be copied."""
        return self

    def __repr__(self) -> str:
        layout = "channels-last" if self.channels_last else "channels-first"
        kind = type(self).__name__
        return f"<clpool.{kind} {self.shape} to {self.output_shape}, {self.dtype}, {layout}>"
