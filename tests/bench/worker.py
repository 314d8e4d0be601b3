"""A worker: the process that holds one adapter, and answers the driver's requests."""

import ctypes
import importlib
import os
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

from .adapters import BaseAdapter, Declined, Method
from .cases import Case
from .setting import ALL_CORES, SLOW_CALL_SECONDS, Setting
from .tensors import Arena, Array, mistake_in, poison

PR_SET_PDEATHSIG = 1
TRIAL_SECONDS = 0.015

Reply = dict[str, Any]


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]


class Session:
    def __init__(self, module: str, kind: str, setting: Setting) -> None:
        adapters = importlib.import_module(f"{__package__}.adapters.{module}")
        self.adapter: BaseAdapter = adapters.Adapter(kind, setting)
        self.sources, self.targets = Arena(), Arena()
        self.method: Method | None = None
        # How to build each, and the seconds of its first call.
        self.right_methods: dict[str, tuple[Callable[[], Method], float]] = {}
        self.overheads: dict[tuple[str, str, str], float] = {}

    def check(self, case: Case, build: Callable[[], Method], source: Array, target: Array) -> float:
        """Makes `self.method`, checks its result, and returns how long its first call took."""
        self.method = None  # so that its threads cannot disturb the next
        poison(target)
        try:
            method = build()
            start = time.perf_counter()
            method.call()
            first_call = time.perf_counter() - start
            result = method.result() if method.result else None
        except Exception as error:  # each library refuses a layer with exceptions of its own
            raise Declined(first_line(error)) from error
        if result is not None and (mistake := mistake_in(case, source, result)):
            raise Declined(f"wrong result: {mistake}")
        self.method = method
        return first_call

    def start(self, _: Case) -> Reply:
        return {"version": self.adapter.version}

    def calibrate(self, case: Case) -> Reply:
        """What a call costs on a tensor of a few elements: Python, and the library's dispatch."""
        key = (case.types, case.direction, case.layout)
        if self.adapter.subtracts_call and key not in self.overheads:
            tiny = replace(
                case, shape=(1, case.block or 1, 2, 2), kernel=(2, 2), stride=(1, 1), pad=(0, 0)
            )
            self.check_methods(replace(tiny, bins=()))
            self.pick(tiny)
            self.overheads[key] = min(self.time(TRIAL_SECONDS) for _ in range(3))
        return {"overhead": self.overheads.get(key, 0)}

    def check_methods(self, case: Case) -> Reply:
        """Finds the methods that give the right result."""
        self.method, self.right_methods = None, {}
        stored = case.as_stored()
        source = self.sources.tensor(stored, stored.source_shape, case.dtype)
        target = self.targets.tensor(stored, stored.target_shape, case.output_dtype)
        refusals = []
        for name, build in self.adapter.methods(case, source, target).items():
            try:
                self.right_methods[name] = build, self.check(stored, build, source, target)
            except Declined as refusal:
                refusals.append(refusal)
        if not self.right_methods:
            raise refusals[0]
        return {}

    def prepare(self, name: str) -> None:
        self.method = None
        self.method = self.right_methods[name][0]()
        self.method.call()  # any thread that it starts must not inherit time()'s one core

    def trial(self, name: str) -> float:
        first_call = self.right_methods[name][1]
        if first_call > SLOW_CALL_SECONDS and self.adapter.setting.torch_device == "cpu":
            return first_call
        self.prepare(name)
        return self.time(TRIAL_SECONDS)

    def pick(self, _: Case) -> Reply:
        """Leaves the fastest right method in `self.method`."""
        names = list(self.right_methods)
        fastest = min(names, key=self.trial) if len(names) > 1 else names[0]
        if len(names) > 1 or not self.method:
            self.prepare(fastest)
        return {"method": (self.method and self.method.name) or fastest}

    def compile(self, cases: list[Case]) -> Reply:
        os.sched_setaffinity(0, ALL_CORES)  # Intel's runtime binds every caller to the first
        for case in cases:
            with suppress(Declined):
                if not self.adapter.compile(case):
                    self.check_methods(case)
        return {}

    def time(self, seconds: float) -> float:
        """The caller is bound too: it can wake on a worker's core, and stay there for a sample."""
        assert self.method
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        try:
            return self.method.time(seconds)
        finally:
            os.sched_setaffinity(0, cores)

    def take_sample(self, seconds: float) -> Reply:
        return {"seconds": self.time(seconds)}


def reply_of(request: Callable[..., Reply], arguments: tuple[object, ...]) -> Reply:
    try:
        return request(*arguments)
    except Declined as refusal:
        return {"declined": str(refusal)}


def serve(pipe: Connection, module: str, kind: str, setting: Setting) -> None:
    """Each request is a method of Session with its arguments. A reply is (result, failure)."""
    # A stopped worker would not notice that the driver has gone.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    session = None
    while True:
        request, arguments = pipe.recv()
        try:
            session = session or Session(module, kind, setting)
            pipe.send((reply_of(getattr(session, request), arguments), None))
        except Exception as error:
            pipe.send((None, first_line(error)))
