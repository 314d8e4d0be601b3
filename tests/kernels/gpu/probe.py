"""The workload rows in all their forms, and what the library chooses for them."""

import json
import os
import subprocess
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from bench.cases import Case, workloads

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("CLPOOL_BUILD_DIR", ROOT / "build")) / "bin"
TOOLS = Path(os.environ.get("CLPOOL_TOOLS", Path.home() / ".cache" / "clpool-dev"))
FULL = os.environ.get("CLPOOL_TEST_FULL") == "1"
SEED = int(os.environ.get("CLPOOL_TEST_SEED", "1"))
STACKS = ROOT / "tools" / "stacks.sh"
PROFILES = ROOT / "tests" / "data" / "profiles"
H100 = PROFILES / "h100.json"
MALI = PROFILES / "mali-g610.json"
LARGE_BYTES = 512e6


@dataclass(frozen=True)
class Choice:
    variant: str
    defines: str
    reason: str
    launches: int
    work_items: int
    group_size: int
    scratch_bytes: int
    source: str

    def define(self, name: str) -> int:
        values = dict(word[2:].split("=") for word in self.defines.split())
        return int(values[name])


def forms(*dtypes: str) -> list[Case]:
    """Every row in both layouts and both directions, less those that are another's bytes."""
    every = product(workloads(), ("first", "last"), dtypes, ("forward", "backward"))
    return [
        replace(row, layout=layout, dtype=dtype, direction=direction)
        for row, layout, dtype, direction in every
        if (layout == "first" or row.shape[1] > 1) and (direction == "forward" or dtype != "int8")
    ]


def matching(words: list[str], dtypes: list[str]) -> list[Case]:
    """The forms whose labels hold every word."""
    wanted = " ".join(words).split()
    return [case for case in forms(*dtypes) if all(word in case.label for word in wanted)]


def options(case: Case, profile: Path | None) -> list[str]:
    sizes = {"shape": case.in_memory(case.shape), "adaptive-output": case.bins}
    sizes |= {"kernel": case.kernel, "stride": case.stride}
    sizes |= {"pad-begin": case.pad, "pad-end": case.pad}
    words = [f"--{name}={'x'.join(map(str, value))}" for name, value in sizes.items() if value]
    words += [f"--channels-{case.layout}", f"--dtype={case.dtype}", f"--divisor={case.divisor}"]
    words += [f"--padding-mode={case.padding_mode}"] * (case.padding_mode != "zeros")
    words += ["--rounding=ceil"] * case.ceil + ["--backward"] * case.backward
    words += [f"--profile={profile}"] if profile else []
    return [*words, f"--binding={case.binding}"]


def run(*words: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    """Runs a command that must succeed."""
    done = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | environment, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, words))[:2000]}\n{done.stdout}{done.stderr}")
    return done


def cross_build(host: str, *targets: str) -> Path:
    """Returns the folder of the programs."""
    run(STACKS, "build", host, *targets)
    return ROOT / "build" / host / "bin"


def choose_for(*words: str) -> Choice:
    return Choice(**json.loads(run(BIN / "gpu_probe", "choose", *words).stdout))


def choose(case: Case, profile: Path, *more: str) -> Choice:
    return choose_for(*options(case, profile), *more)
