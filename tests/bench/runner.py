"""Timing a case: each benchmark has a process, and each round takes a sample of each."""

import statistics
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .benchmarks import BENCHMARKS
from .cases import Case
from .process import TOO_SLOW, Worker, WorkerFailed
from .setting import CORES, LONGEST_CLIFF_SECONDS, SLOW_CALL_SECONDS, Setting

LEAST_SHARE = 0.25  # of a peer's time is left when its call overhead has been taken off
CLIFF_SAMPLE_SECONDS = 0.003
CLIFF_ROUNDS = 7
CLEAR_OF_A_CLIFF = 4  # floors. A layer that takes fewer needs no more rounds

Entry = dict[str, Any]


def is_running(entry: Entry) -> bool:
    return "failed" not in entry and "declined" not in entry


def paired_median(samples: list[float], clpool: list[float]) -> float:
    """A machine's speed can halve between two samples, and plain medians may then fall on different
    sides of the change. So this takes the median of each round's ratio to clpool's sample."""
    if len(samples) != len(clpool):
        return statistics.median(samples)
    ratios = [sample / own for sample, own in zip(samples, clpool, strict=True)]
    return statistics.median(ratios) * statistics.median(clpool)


def is_clear_of_a_cliff(entries: dict[str, Entry]) -> bool:
    own, floor = (entries[name].get("samples", []) for name in ("clpool", "floor"))
    return min(len(own), len(floor)) > 1 and max(own) < CLEAR_OF_A_CLIFF * min(floor)


def compile_ahead(name: str, cases: list[Case], setting: Setting) -> None:
    """Fills a benchmark's cache on all cores. Its failures come again when the case is timed."""
    workers = [Worker(name, setting) for _ in range(min(CORES, len(cases)))]
    try:
        for index, worker in enumerate(workers):
            worker.post("compile", cases[index :: len(workers)])
        for worker in workers:
            with suppress(WorkerFailed):
                worker.answer()
    finally:
        for worker in workers:
            worker.close()


class Runner:
    def __init__(
        self,
        names: Callable[[Case], list[str]],
        setting: Setting,
        rounds: int,
        sample_seconds: float,
    ) -> None:
        self.names, self.setting = names, setting
        self.rounds, self.sample_seconds = rounds, sample_seconds
        self.on_gpu = setting.torch_device != "cpu"
        self.workers: dict[str, Worker] = {}
        self.versions: dict[str, str] = {}

    def close(self) -> None:
        while self.workers:
            self.workers.popitem()[1].close()

    def ask(self, request: str, arguments: dict[str, Any], together: bool) -> dict[str, Entry]:
        """Each benchmark's reply. A failed worker is replaced: its device may be in any state."""
        replies = {}
        for names in [list(arguments)] if together else [[name] for name in arguments]:
            for name in names:
                if name not in self.workers:
                    self.workers[name] = Worker(name, self.setting)
                self.workers[name].post(request, arguments[name])
            for name in names:
                try:
                    replies[name] = self.workers[name].answer()
                except WorkerFailed as failure:
                    self.workers.pop(name).close()
                    replies[name] = {"failed": str(failure)}
        return replies

    def prepare(self, cases: dict[str, Case]) -> dict[str, Entry]:
        """On a GPU, most of a row's time goes on moving and checking tensors. Those steps time
        nothing, so there all benchmarks take them together."""
        entries: dict[str, Entry] = {name: {} for name in cases}
        steps = {"start": False, "calibrate": True, "check_methods": False, "pick": True}
        for step, is_timed in steps.items():
            left = {name: case for name, case in cases.items() if is_running(entries[name])}
            for name, reply in self.ask(step, left, self.on_gpu and not is_timed).items():
                entries[name] = entries[name] | reply if is_running(reply) else reply
                if "version" in reply:
                    self.versions[name] = entries[name].pop("version")
        return {
            name: entry | {"timed_batch": cases[name].shape[0], "samples": []}
            if is_running(entry)
            else entry
            for name, entry in entries.items()
        }

    def take_sample(self, name: str, entry: Entry, case: Case) -> None:
        samples = entry["samples"]
        is_slow = samples and samples[0] > SLOW_CALL_SECONDS
        if is_slow and (case.is_cliff or BENCHMARKS[name].kind != "clpool"):
            return
        seconds = CLIFF_SAMPLE_SECONDS if case.is_cliff else self.sample_seconds
        reply = self.ask("take_sample", {name: seconds}, together=False)[name]
        if is_running(reply):
            samples.append(reply["seconds"])
        else:
            entry.clear()
            entry |= reply

    def variations(self, case: Case) -> dict[str, Case]:
        """What each benchmark runs, unless it leaves the case out."""
        varied = {name: BENCHMARKS[name].vary(case) for name in self.names(case)}
        return {
            name: own if self.on_gpu else own.with_batch(BENCHMARKS[name].batch_on_cpu(own))
            for name, own in varied.items()
            if own
        }

    def compile_ahead(self, cases: list[Case]) -> None:
        programs = {
            own: None
            for case in cases
            for name, own in self.variations(case).items()
            if BENCHMARKS[name].kind == "clpool"
        }
        compile_ahead("clpool", list(programs), self.setting)

    def run(self, case: Case) -> dict[str, Entry]:
        """An entry has "seconds", or says why not under "declined" or "failed"."""
        entries = self.prepare(self.variations(case))
        for _ in range(CLIFF_ROUNDS if case.is_cliff else self.rounds):
            for name, entry in entries.items():
                if "samples" in entry:
                    self.take_sample(name, entry, case)
            if case.is_cliff and is_clear_of_a_cliff(entries):
                break
        if entries["clpool"].get("failed") == TOO_SLOW:
            entries["clpool"] = {"seconds": LONGEST_CLIFF_SECONDS, "stopped": True}
        # On a GPU, the smallest call is mostly a launch, which clpool pays for too.
        launch = min(entries.get("empty", {}).get("samples", [0])) if self.on_gpu else 0
        for entry in entries.values():
            if "samples" in entry:
                median = paired_median(entry["samples"], entries["clpool"].get("samples", []))
                net = max(median - max(entry["overhead"] - launch, 0), LEAST_SHARE * median)
                entry["seconds"] = net * case.shape[0] / entry["timed_batch"]
                entry["call_seconds"] = median - net
        return entries
