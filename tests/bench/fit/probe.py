"""A layer's tilings, their work and their times, through probe.c."""

import ctypes
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from ..cases import Case
from ..tensors import Arena, mistake_in, poison

CORES = os.sched_getaffinity(0)
FLOOR = "floor"
LARGE_BYTES = 96e6
SAMPLE_SECONDS = 0.003
FEWEST_ROUNDS, MOST_ROUNDS = 3, 12
STEADY = 1.08  # a round is steady if every sample is within this of its tiling's typical one
HOPELESS = 2.5  # a tiling that twice takes this many times the fastest's time is not timed again
# A race is void if other processes used this share of a core, beyond what the clock's ticks hide.
MOST_OTHER_USE, HIDDEN_SECONDS = 0.1, 0.02

Times = dict[str, float]  # by the tiling's name, and FLOOR
Timers = dict[str, Callable[..., float]]


@dataclass(frozen=True)
class Tiling:
    index: int
    name: str
    cost: float
    work: dict[str, float]

    @property
    def variant(self) -> str:
        return self.name.split()[0]


@dataclass(frozen=True)
class Site:
    """Where one device's runs at one vector width take place."""

    build: Path
    device: str
    folder: Path

    @property
    def profile(self) -> Path:
        return self.folder / "profile.json"


def check(library: ctypes.CDLL, succeeded: bool) -> None:
    if not succeeded:
        raise RuntimeError(library.probe_error().decode(errors="replace"))


@cache
def library_of(site: Site) -> ctypes.CDLL:
    library = ctypes.CDLL(str(site.build / "lib" / "libclpool_probe.so"))
    library.probe_error.restype = library.probe_tilings.restype = ctypes.c_char_p
    library.probe_time.restype = library.probe_time_floor.restype = ctypes.c_double
    for name in ("describe", "open", "build", "load"):
        getattr(library, f"probe_{name}").restype = ctypes.c_bool
    library.probe_use_profile(bytes(site.profile))
    return library


@cache
def device_of(site: Site) -> tuple[ctypes.CDLL, Arena, Arena]:
    library = library_of(site)
    check(library, library.probe_open(site.device.encode()))
    return library, Arena(), Arena()


def tilings_of(site: Site, case: Case) -> list[Tiling]:
    """Cheapest first. It needs no device."""
    library = library_of(site)
    words = [word.encode() for word in case.arguments]
    described = library.probe_describe(
        case.dtype.encode(),
        ctypes.c_bool(case.layout == "last"),
        len(case.shape),
        (ctypes.c_int64 * len(case.shape))(*case.in_memory(case.shape)),
        (ctypes.c_char_p * (len(words) + 1))(*words),
        ctypes.c_bool(case.backward),
        ctypes.c_bool(case.binding == "runtime"),
    )
    check(library, described)
    entries = enumerate(json.loads(library.probe_tilings()))
    return sorted((Tiling(index, **entry) for index, entry in entries), key=lambda t: t.cost)


def build(site: Site, case: Case, names: set[str]) -> list[Tiling]:
    library = device_of(site)[0]
    tilings = [tiling for tiling in tilings_of(site, case) if tiling.name in names]
    for tiling in tilings:
        check(library, library.probe_build(tiling.index))
    return tilings


def typical(samples: list[float]) -> float:
    """Other work only slows a sample, but the machine can also be fast for a moment."""
    return sorted(samples)[len(samples) > 2]


def other_seconds() -> float:
    """Of CPU time, that this process's cores have given to others."""
    cores = {f"cpu{core}" for core in CORES}
    lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    ticks = [[int(word) for word in line[1:9]] for line in lines if line[0] in cores]
    busy = sum(sum(own) - own[3] - own[4] for own in ticks)  # less idling and waiting for disks
    return busy / os.sysconf("SC_CLK_TCK") - time.process_time()


def take_turns(library: ctypes.CDLL, timers: Timers) -> Times:
    """Goes on until a whole round agrees with the typical times."""
    samples: dict[str, list[float]] = {name: [] for name in timers}
    for rounds in range(1, MOST_ROUNDS + 1):
        for name, timer in timers.items():
            samples[name].append(timer(ctypes.c_double(SAMPLE_SECONDS)))
            check(library, samples[name][-1] >= 0)
        times = {name: typical(own) for name, own in samples.items()}
        ratios = [samples[name][-1] / times[name] for name in timers]
        if rounds >= FEWEST_ROUNDS and max(ratios) < STEADY and min(ratios) > 1 / STEADY:
            break
        limit = HOPELESS * min(times[name] for name in times if name != FLOOR)
        timers = {name: timers[name] for name in timers if rounds < 2 or times[name] < limit}
    return times


def race(site: Site, case: Case, names: set[str]) -> Times | None:
    """Checks each tiling's result, and then times them in turns. None if that was disturbed."""
    library, sources, targets = device_of(site)
    source = sources.tensor(case, case.source_shape, case.dtype)
    target = targets.tensor(case, case.target_shape, case.output_dtype)
    timers: Timers = {
        t.name: partial(library.probe_time, t.index) for t in build(site, case, names)
    }
    check(library, library.probe_load(source.ctypes, target.ctypes))
    for name, timer in timers.items() if case.size == "listed" else ():
        poison(target)
        check(library, timer(ctypes.c_double(0)) >= 0)
        if mistake := mistake_in(case, source, target):
            raise RuntimeError(f"{case.label}: the result of {name} is wrong: {mistake}")
    timers[FLOOR] = library.probe_time_floor
    start, others = time.monotonic(), other_seconds()
    os.sched_setaffinity(0, {min(CORES)})  # or the caller can wake on a worker's core
    times = take_turns(library, timers)
    os.sched_setaffinity(0, CORES)
    allowed = MOST_OTHER_USE * (time.monotonic() - start) + HIDDEN_SECONDS
    return times if other_seconds() - others <= allowed else None


def race_both_sizes(site: Site, case: Case, names: set[str]) -> dict[str, Times] | None:
    listed = race(site, case, names)
    large = listed and race(site, case.enlarged(LARGE_BYTES), names)
    return {"listed": listed, "large": large} if listed and large else None
