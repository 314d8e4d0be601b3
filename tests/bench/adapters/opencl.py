"""clpool, the plain kernel, the floor and an empty launch, timed in C by host/cli/bench."""

import ctypes
import signal
from collections.abc import Callable

from ..cases import Case
from ..setting import CORES, LONGEST_CLIFF_SECONDS, Setting
from ..tensors import Array
from . import BaseAdapter, Declined, Method, Methods


class Adapter(BaseAdapter):
    subtracts_call = False

    def __init__(self, kind: str, setting: Setting) -> None:
        super().__init__(kind, setting)
        self.native = ctypes.CDLL(str(setting.build / "lib" / "libclpool_bench.so"))
        self.native.bench_time.restype = ctypes.c_double
        self.native.bench_method.restype = self.native.bench_error.restype = ctypes.c_char_p
        self.call("open", setting.device.encode())

    def check(self, succeeded: bool) -> None:
        if not succeeded:
            raise Declined(self.native.bench_error().decode(errors="replace"))

    def call(self, name: str, *arguments: object) -> None:
        function = getattr(self.native, f"bench_{name}")
        function.restype = ctypes.c_bool
        self.check(function(*arguments))

    def set_layer(self, case: Case) -> None:
        words = [word.encode() for word in case.arguments]
        self.call(
            "set_layer",
            case.dtype.encode(),
            ctypes.c_bool(case.layout == "last"),
            len(case.shape),
            (ctypes.c_int64 * len(case.shape))(*case.in_memory(case.shape)),
            (ctypes.c_char_p * (len(words) + 1))(*words),
            ctypes.c_bool(case.backward),
            ctypes.c_bool(case.binding == "runtime"),
        )

    def compile(self, case: Case) -> bool:
        self.set_layer(case)
        self.call("create", self.kind.encode())
        return True

    def load(self, case: Case, source: Array, target: Array) -> Callable[[], Array]:
        """Puts the tensors on the device, and returns a function that fetches the result."""
        self.set_layer(case)
        self.call("load", source.ctypes, target.ctypes, ctypes.c_bool(case.is_cliff))
        self.lent = source, target

        def fetch() -> Array:
            self.call("fetch")
            return target

        return fetch

    def time(self, seconds: float) -> float:
        median: float = self.native.bench_time(ctypes.c_double(seconds))
        self.check(median >= 0)
        return median

    def run_and_check_sample(self) -> None:
        """Nothing can interrupt a kernel, so the timer's signal ends the process."""
        signal.setitimer(signal.ITIMER_PROF, LONGEST_CLIFF_SECONDS * CORES)
        try:
            self.time(0)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        self.call("check_sample")

    def methods(self, case: Case, source: Array, target: Array) -> Methods:
        is_ordinary = case.dtype == "float32" and not case.backward
        kind = "generic" if self.kind == "plain" and not is_ordinary else self.kind

        def prepare() -> Method:
            fetch = self.load(case, source, target)
            self.call("create", kind.encode())
            method = self.native.bench_method().decode()
            if kind == "clpool" and case.is_cliff:
                return Method(self.run_and_check_sample, None, method, self.time)
            result = {"floor": None, "empty": None, "host": lambda: target}.get(kind, fetch)
            return Method(lambda: self.time(0), result, method, self.time)

        return {kind: prepare}
