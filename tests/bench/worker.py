"""A worker: the process that holds one entrant, and answers the driver's requests."""

import ctypes
import importlib
import os
import signal
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

from .cases import Case
from .entrants import BaseEntrant, Declined, Way
from .setting import Setting
from .tensors import Arena, Array, mistake_in, poison

PR_SET_PDEATHSIG = 1
TRIAL_SECONDS = 0.015
SLOW_CALL_SECONDS = 0.1


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]


class Session:
    def __init__(self, module: str, kind: str, setting: Setting) -> None:
        entrants = importlib.import_module(f"{__package__}.entrants.{module}")
        self.entrant: BaseEntrant = entrants.Entrant(kind, setting)
        self.sources, self.targets = Arena(), Arena()
        self.way: Way | None = None
        self.overheads: dict[tuple[str, str, str], float] = {}

    def version(self) -> str:
        return self.entrant.version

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

    def choose(self, case: Case) -> str:
        """Leaves the fastest right way in `self.way`, and returns its name."""
        self.way = None
        source = self.sources.tensor(case, case.source_shape)
        target = self.targets.tensor(case, case.target_shape)
        ways = self.entrant.ways(case, source, target)
        times, refusals = {}, []
        for name, build in ways.items():
            try:
                first_call = self.check(case, build, source, target)
                is_settled = len(ways) == 1 or first_call > SLOW_CALL_SECONDS
                times[name] = first_call if is_settled else self.time(TRIAL_SECONDS)
            except Declined as refusal:
                refusals.append(str(refusal))
        if not times:
            raise Declined(refusals[0])
        fastest = min(times, key=times.__getitem__)
        if fastest != list(ways)[-1]:
            self.way = None
            self.way = ways[fastest]()
        return (self.way and self.way.name) or fastest

    def overhead(self, case: Case) -> float:
        """What a call costs on a tensor of a few elements: Python, and the library's dispatch."""
        key = (case.dtype, case.direction, case.layout)
        if self.entrant.timed_in_python and key not in self.overheads:
            tiny = replace(case, shape=(1, 1, 2, 2), kernel=(2, 2), stride=(1, 1), pad=(0, 0))
            self.choose(replace(tiny, bins=()))
            self.overheads[key] = min(self.time(TRIAL_SECONDS) for _ in range(3))
        return self.overheads.get(key, 0)

    def prepare(self, case: Case) -> dict[str, Any]:
        try:
            overhead = self.overhead(case)
            return {"method": self.choose(case), "overhead": overhead}
        except Declined as refusal:
            return {"declined": str(refusal)}

    def time(self, seconds: float) -> float:
        assert self.way
        return self.way.time(seconds)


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
            pipe.send((getattr(session, method)(*arguments), None))
        except Exception as error:
            pipe.send((None, first_line(error)))
