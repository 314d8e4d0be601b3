"""The results of a run, and the file that keeps them."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .benchmarks import BENCHMARKS
from .cases import Case
from .runner import Entry

FORMAT_VERSION = 2


@dataclass
class Row:
    case: Case
    entries: dict[str, Entry]

    def seconds(self, *names: str, otherwise: float = math.nan) -> float:
        """The time of the fastest of these benchmarks, if any was timed."""
        entries = (self.entries.get(name, {}) for name in names)
        return min((entry["seconds"] for entry in entries if "seconds" in entry), default=otherwise)

    def speedup(self, *peers: str) -> float:
        return self.seconds(*peers) / self.seconds("clpool")

    def python_speedup(self, *peers: str) -> float:
        """With the cost of each call from Python left in."""
        timed = (entry for name in peers if "seconds" in (entry := self.entries.get(name, {})))
        calls = (entry["seconds"] + entry.get("call_seconds", 0) for entry in timed)
        best: float = min(calls, default=math.nan)
        return best / self.seconds("python")

    def over(self, name: str) -> float:
        return self.seconds("clpool") / self.seconds(name)

    def problems(self) -> list[str]:
        """A peer may decline a case. clpool may not, and nothing may crash."""
        return [
            f"{self.case.label}: {name}: {entry.get('failed') or entry['declined']}"
            for name, entry in self.entries.items()
            if "failed" in entry or ("declined" in entry and name in CLPOOL_ITSELF)
        ]


OWN_KINDS = ("clpool", "enqueue", "host", "floor", "empty")
CLPOOL_ITSELF = [name for name, benchmark in BENCHMARKS.items() if benchmark.kind in OWN_KINDS]


@dataclass
class Results:
    setup: dict[str, Any]  # what two shards of a run must have in common
    versions: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    targets: list[dict[str, Any]] = field(default_factory=list)

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps({"version": FORMAT_VERSION} | vars(self), default=vars) + "\n")
        draft.replace(path)

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        if saved.get("version") != FORMAT_VERSION:
            raise ValueError(f"it is not of version {FORMAT_VERSION}")
        rows = [Row(case_from(row["case"]), row["entries"]) for row in saved["rows"]]
        return Results(saved["setup"], saved["versions"], rows)


def case_from(saved: dict[str, Any]) -> Case:
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()}
    return Case(**fields)


def geometric_mean(values: list[float]) -> float:
    """Of those that are not NaN."""
    logs = [math.log(value) for value in values if not math.isnan(value)]
    return math.exp(sum(logs) / len(logs)) if logs else math.nan
