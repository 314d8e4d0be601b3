"""Racing a case: each contender has a process, and they take turns."""

import statistics
from contextlib import suppress
from typing import Any

from .cases import Case
from .contenders import CONTENDERS
from .process import Worker, WorkerFailed
from .setting import CORES, SLOW_CALL_SECONDS, Setting

LEAST_SHARE = 0.25  # of a peer's time is left when its call overhead has been taken off

Entry = dict[str, Any]


def is_racing(entry: Entry) -> bool:
    return "failed" not in entry and "declined" not in entry


def steady_median(turns: list[float], yardstick: list[float]) -> float:
    """A machine's speed can halve between two turns, and plain medians may then fall on different
    sides of the change. So it takes the median of each round's ratio to the yardstick."""
    if len(turns) != len(yardstick):
        return statistics.median(turns)
    ratios = [turn / measure for turn, measure in zip(turns, yardstick, strict=True)]
    return statistics.median(ratios) * statistics.median(yardstick)


def compile_ahead(name: str, cases: list[Case], setting: Setting) -> None:
    """Fills a contender's cache on all cores. Its failures come again when the case is raced."""
    workers = [Worker(name, setting) for _ in range(min(CORES, len(cases)))]
    try:
        for index, worker in enumerate(workers):
            worker.post("rehearse", cases[index :: len(workers)])
        for worker in workers:
            with suppress(WorkerFailed):
                worker.answer()
    finally:
        for worker in workers:
            worker.close()


class Race:
    def __init__(self, names: list[str], setting: Setting, rounds: int, turn: float) -> None:
        self.names, self.setting, self.rounds, self.turn = names, setting, rounds, turn
        self.on_gpu = setting.torch_device != "cpu"
        self.workers: dict[str, Worker] = {}
        self.versions: dict[str, str] = {}

    def close(self) -> None:
        while self.workers:
            self.workers.popitem()[1].close()

    def ask(self, method: str, arguments: dict[str, Any], together: bool) -> dict[str, Entry]:
        """Each contender's reply. A failed worker is replaced: its device may be in any state."""
        replies = {}
        for names in [list(arguments)] if together else [[name] for name in arguments]:
            for name in names:
                if name not in self.workers:
                    self.workers[name] = Worker(name, self.setting)
                self.workers[name].post(method, arguments[name])
            for name in names:
                try:
                    replies[name] = self.workers[name].answer()
                except WorkerFailed as failure:
                    self.workers.pop(name).close()
                    replies[name] = {"failed": str(failure)}
        return replies

    def prepare(self, cases: dict[str, Case]) -> dict[str, Entry]:
        """On a GPU, most of a row's time goes on moving and checking tensors. Those steps time
        nothing, so there all contenders take them together."""
        entries: dict[str, Entry] = {name: {} for name in cases}
        for step, is_timed in ("start", False), ("calibrate", True), ("vet", False), ("pick", True):
            left = {name: case for name, case in cases.items() if is_racing(entries[name])}
            for name, reply in self.ask(step, left, self.on_gpu and not is_timed).items():
                entries[name] = entries[name] | reply if is_racing(reply) else reply
                if "version" in reply:
                    self.versions[name] = entries[name].pop("version")
        return {
            name: entry | {"timed_batch": cases[name].shape[0], "turns": []}
            if is_racing(entry)
            else entry
            for name, entry in entries.items()
        }

    def take_turn(self, name: str, entry: Entry) -> None:
        turns = entry["turns"]
        if turns and turns[0] > SLOW_CALL_SECONDS and CONTENDERS[name].kind != "clpool":
            return
        reply = self.ask("take_turn", {name: self.turn}, together=False)[name]
        if is_racing(reply):
            turns.append(reply["seconds"])
        else:
            entry.clear()
            entry |= reply

    def variations(self, case: Case) -> dict[str, Case]:
        """What each contender runs, if it does not sit the case out."""
        varied = {name: CONTENDERS[name].vary(case) for name in self.names}
        return {
            name: own if self.on_gpu else own.with_batch(CONTENDERS[name].batch_on_cpu(own))
            for name, own in varied.items()
            if own
        }

    def run(self, case: Case) -> dict[str, Entry]:
        """An entry has "seconds", or says why not under "declined" or "failed"."""
        entries = self.prepare(self.variations(case))
        for _ in range(self.rounds):
            for name, entry in entries.items():
                if "turns" in entry:
                    self.take_turn(name, entry)
        # On a GPU, the smallest call is mostly a launch, which clpool pays for too.
        launch = min(entries["empty"].get("turns", [0])) if self.on_gpu else 0
        for entry in entries.values():
            if "turns" in entry:
                median = steady_median(entry["turns"], entries["clpool"].get("turns", []))
                net = max(median - max(entry["overhead"] - launch, 0), LEAST_SHARE * median)
                entry["seconds"] = net * case.shape[0] / entry["timed_batch"]
        return entries
