"""Racing a case. Each contender has a process, which is stopped except during its own turns, so
that no idle thread spins while another library is timed."""

import multiprocessing
import os
import signal
import statistics
from typing import Any
from unittest import mock

from .cases import Case
from .contenders import CONTENDERS
from .setting import Setting

SLOW_CALL_SECONDS = 0.1  # a peer that is this slow gets one turn
LEAST_SHARE = 0.25  # of a peer's time is left when its call overhead has been taken off

Entry = dict[str, Any]


def steady_median(turns: list[float], yardstick: list[float]) -> float:
    """A machine's speed can halve between two turns, and plain medians may then fall on different
    sides of the change. So it takes the median of each round's ratio to the yardstick."""
    if len(turns) != len(yardstick):
        return statistics.median(turns)
    ratios = [turn / measure for turn, measure in zip(turns, yardstick, strict=True)]
    return statistics.median(ratios) * statistics.median(yardstick)


class WorkerFailed(Exception):
    pass


def serve(*arguments: Any) -> None:
    from . import worker  # the driver itself needs no NumPy

    worker.serve(*arguments)


class Worker:
    def __init__(self, name: str, setting: Setting) -> None:
        contender = CONTENDERS[name]
        spawn = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawn.Pipe()
        arguments = (theirs, contender.module, contender.kind, setting)
        self.process = spawn.Process(target=serve, args=arguments)
        environment = contender.environment | {"OPENBLAS_NUM_THREADS": "1"}
        if prefix := setting.prefixes.get(contender.module):
            # NumPy would load the system's first, which may be too old for conda-forge's builds.
            environment["LD_PRELOAD"] = str(prefix / "lib/libstdc++.so.6")
        with mock.patch.dict(os.environ, environment):
            self.process.start()
        theirs.close()

    def ask(self, method: str, *arguments: object) -> Any:
        assert self.process.pid
        try:
            os.kill(self.process.pid, signal.SIGCONT)
            self.pipe.send((method, arguments))
            result, failure = self.pipe.recv()
            os.kill(self.process.pid, signal.SIGSTOP)
        except (EOFError, OSError):
            result, failure = None, "its process died"
        if failure:
            raise WorkerFailed(failure)
        return result

    def close(self) -> None:
        self.process.kill()
        self.process.join()


class Race:
    def __init__(self, names: list[str], setting: Setting, rounds: int, turn: float) -> None:
        self.names, self.setting, self.rounds, self.turn = names, setting, rounds, turn
        self.workers: dict[str, Worker] = {}
        self.versions: dict[str, str] = {}

    def close(self) -> None:
        while self.workers:
            self.workers.popitem()[1].close()

    def ask(self, name: str, method: str, *arguments: object) -> Any:
        """After a failure the worker is replaced, since its device may be in any state."""
        try:
            if name not in self.workers:
                self.workers[name] = Worker(name, self.setting)
                self.versions[name] = self.workers[name].ask("version")
            return self.workers[name].ask(method, *arguments)
        except WorkerFailed:
            self.workers.pop(name).close()
            raise

    def prepare(self, name: str, case: Case) -> Entry:
        on_cpu = self.setting.torch_device == "cpu"
        batch = CONTENDERS[name].batch_on_cpu(case) if on_cpu else case.shape[0]
        try:
            entry: Entry = self.ask(name, "prepare", case.with_batch(batch))
        except WorkerFailed as failure:
            return {"failed": str(failure)}
        return entry if "declined" in entry else entry | {"timed_batch": batch, "turns": []}

    def take_turn(self, name: str, entry: Entry) -> None:
        turns = entry["turns"]
        if turns and turns[0] > SLOW_CALL_SECONDS and CONTENDERS[name].kind != "clpool":
            return
        try:
            turns.append(self.ask(name, "time", self.turn))
        except WorkerFailed as failure:
            entry.clear()
            entry["failed"] = str(failure)

    def run(self, case: Case) -> dict[str, Entry]:
        """An entry has "seconds", or says why not under "declined" or "failed"."""
        variations = {name: CONTENDERS[name].vary(case) for name in self.names}
        entries = {name: self.prepare(name, own) for name, own in variations.items() if own}
        for _ in range(self.rounds):
            for name, entry in entries.items():
                if "turns" in entry:
                    self.take_turn(name, entry)
        # On a GPU, the smallest call is mostly a launch, which clpool pays for too.
        on_gpu = self.setting.torch_device != "cpu"
        launch = min(entries["empty"].get("turns", [0])) if on_gpu else 0
        for entry in entries.values():
            if "turns" in entry:
                median = steady_median(entry["turns"], entries["clpool"].get("turns", []))
                net = max(median - max(entry["overhead"] - launch, 0), LEAST_SHARE * median)
                entry["seconds"] = net * case.shape[0] / entry["timed_batch"]
        return entries
