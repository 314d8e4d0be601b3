"""What every worker is told about the race."""

import os
from dataclasses import dataclass
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Setting:
    build: Path
    device: str  # selects the OpenCL device
    torch_device: str
    prefixes: dict[str, Path]  # by entrant module: the conda environment that holds its library
