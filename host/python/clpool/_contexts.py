"""The library's contexts, which plans share along with the programs that they hold."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

from . import _native
from ._group import Group


@cache
def own_context(device_id: int) -> _native.Context:
    return _native.create_context(0, device_id)


@lru_cache(maxsize=8)
def callers_context(context: Any, device: Any) -> _native.Context:
    return _native.create_context(context.int_ptr, device.int_ptr)


def context_for(device: Any) -> _native.Context:
    """`device` is None, a selector, a Group or a PyOpenCL queue."""
    if isinstance(device, Group):
        return device._context
    if device is None or isinstance(device, str | int):
        return own_context(_native.find_device(None if device is None else str(device)))
    if not hasattr(device, "flush"):
        raise TypeError(
            f"device must be a name, an index, a Group or a PyOpenCL queue, not {device!r}"
        )
    return callers_context(device.context, device.device)
