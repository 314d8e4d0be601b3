"""How to call each library. Each module defines `Adapter`, and only its own worker imports it."""

import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..cases import Case
from ..setting import Setting
from ..tensors import Array


class Declined(Exception):
    """The adapter does not take this case, or not by this method."""


@dataclass
class Method:
    """One method of running a case, ready to be called."""

    call: Callable[[], object]  # returns when the work is done
    result: Callable[[], Array] | None  # of the last call; None if it does not pool
    name: str = ""  # where it knows better than the key that it was listed under
    timer: Callable[[float], float] | None = None  # in place of time(), to keep Python out
    keep: Any = None  # what must live as long as it does

    def time(self, seconds: float) -> float:
        """The median call over about `seconds`, of which the first quarter is a warm-up."""
        if self.timer:
            return self.timer(seconds)
        call, clock, calls = self.call, time.perf_counter, []
        start = clock()
        while True:
            before = clock()
            call()
            end = clock()
            if end - start >= seconds / 4:
                calls.append(end - before)
            if end - start >= seconds:
                return statistics.median_low(calls)


Methods = dict[str, Callable[[], Method]]


class BaseAdapter(ABC):
    version = ""
    subtracts_call = True  # whether the cost of calling it from Python is taken off its time

    def __init__(self, kind: str, setting: Setting) -> None:
        self.kind, self.setting = kind, setting

    @abstractmethod
    def methods(self, case: Case, source: Array, target: Array) -> Methods:
        """The sensible methods of running a case, of which the fastest right one is timed."""

    def compile(self, case: Case) -> bool:
        """Fills its cache of programs, and says so, if it can do that without running the case."""
        return False


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Declined(otherwise)


def window_of(case: Case) -> tuple[list[int], list[int], list[int]]:
    """The kernel, stride and pads, for a library that has no adaptive pooling."""
    if not case.bins:
        return list(case.kernel), list(case.stride), list(case.pad)
    axes = list(zip(case.shape[2:], case.bins, strict=True))
    require(all(size % bins == 0 for size, bins in axes), "it has no adaptive pooling")
    kernel = [size // bins for size, bins in axes]
    return kernel, kernel, [0] * case.rank


def element_strides(tensor: Array) -> list[int]:
    return [stride // tensor.itemsize for stride in tensor.strides]
