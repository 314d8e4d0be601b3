"""A worker: the process that holds one entrant, and answers the driver's requests."""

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

from .cases import Case
from .entrants import BaseEntrant, Declined, Way
from .setting import SLOW_CALL_SECONDS, Setting
from .tensors import Arena, Array, mistake_in, poison

PR_SET_PDEATHSIG = 1
TRIAL_SECONDS = 0.015

Reply = dict[str, Any]


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]


class Session:
    def __init__(self, module: str, kind: str, setting: Setting) -> None:
        entrants = importlib.import_module(f"{__package__}.entrants.{module}")
        self.entrant: BaseEntrant = entrants.Entrant(kind, setting)
        self.sources, self.targets = Arena(), Arena()
        self.way: Way | None = None
        self.right_ways: dict[str, tuple[Callable[[], Way], float]] = {}  # with their first calls
        self.overheads: dict[tuple[str, str, str], float] = {}

    def check(self, case: Case, build: Callable[[], Way], source: Array, target: Array) -> float:
        """Makes `self.way`, checks its result, and returns how long its first call took."""
        self.way = None  # so that its threads cannot disturb the next
        poison(target)
        try:
            way = build()
            start = time.perf_counter()
            way.call()
            first_call = time.perf_counter() - start
            result = way.result() if way.result else None
        except Exception as error:  # each library refuses a layer with exceptions of its own
            raise Declined(first_line(error)) from error
        if result is not None and (mistake := mistake_in(case, source, result)):
            raise Declined(f"wrong result: {mistake}")
        self.way = way
        return first_call

    def start(self, _: Case) -> Reply:
        return {"version": self.entrant.version}

    def calibrate(self, case: Case) -> Reply:
        """What a call costs on a tensor of a few elements: Python, and the library's dispatch."""
        key = (case.dtype, case.direction, case.layout)
        if self.entrant.timed_in_python and key not in self.overheads:
            tiny = replace(case, shape=(1, 1, 2, 2), kernel=(2, 2), stride=(1, 1), pad=(0, 0))
            self.vet(replace(tiny, bins=()))
            self.pick(tiny)
            self.overheads[key] = min(self.time(TRIAL_SECONDS) for _ in range(3))
        return {"overhead": self.overheads.get(key, 0)}

    def vet(self, case: Case) -> Reply:
        """Finds the ways that give the right result."""
        self.way, self.right_ways = None, {}
        source = self.sources.tensor(case, case.source_shape)
        target = self.targets.tensor(case, case.target_shape)
        refusals = []
        for name, build in self.entrant.ways(case, source, target).items():
            try:
                self.right_ways[name] = build, self.check(case, build, source, target)
            except Declined as refusal:
                refusals.append(refusal)
        if not self.right_ways:
            raise refusals[0]
        return {}

    def enter(self, name: str) -> None:
        self.way = None
        self.way = self.right_ways[name][0]()
        self.way.call()  # any thread that it starts must not inherit time()'s one core

    def trial(self, name: str) -> float:
        first_call = self.right_ways[name][1]
        if first_call > SLOW_CALL_SECONDS and self.entrant.setting.torch_device == "cpu":
            return first_call
        self.enter(name)
        return self.time(TRIAL_SECONDS)

    def pick(self, _: Case) -> Reply:
        """Leaves the fastest right way in `self.way`."""
        names = list(self.right_ways)
        fastest = min(names, key=self.trial) if len(names) > 1 else names[0]
        if len(names) > 1 or not self.way:
            self.enter(fastest)
        return {"method": (self.way and self.way.name) or fastest}

    def rehearse(self, cases: list[Case]) -> Reply:
        for case in cases:
            with suppress(Declined):
                self.vet(case)
        return {}

    def time(self, seconds: float) -> float:
        """The caller is bound too: it can wake on a worker's core, and stay there for a turn."""
        assert self.way
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        try:
            return self.way.time(seconds)
        finally:
            os.sched_setaffinity(0, cores)

    def take_turn(self, seconds: float) -> Reply:
        return {"seconds": self.time(seconds)}


def reply_of(method: Callable[..., Reply], arguments: tuple[object, ...]) -> Reply:
    try:
        return method(*arguments)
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
        method, arguments = pipe.recv()
        try:
            session = session or Session(module, kind, setting)
            pipe.send((reply_of(getattr(session, method), arguments), None))
        except Exception as error:
            pipe.send((None, first_line(error)))
