"""What every worker is told about the run."""

import os
from dataclasses import dataclass
from pathlib import Path

ALL_CORES = os.sched_getaffinity(0)
CORES = len(ALL_CORES)
SLOW_CALL_SECONDS = 0.1  # a peer that is this slow gets no trial, and one sample
LONGEST_CLIFF_SECONDS = 2  # on all cores, after which the search for cliffs gives up on a call


@dataclass(frozen=True)
class Setting:
    build: Path
    device: str  # selects the OpenCL device
    torch_device: str
    prefixes: dict[str, Path]  # by adapter module: the conda environment that holds its library
