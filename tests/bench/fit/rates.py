"""Fitting a table of rates to measured times, and reading and writing rates.h."""

import re
from pathlib import Path

import numpy as np

from ..tensors import Array
from .times import Row

HEADER = Path(__file__).parents[3] / "host/lib/select/cpu/rates.h"
COPY = "copied_bytes"  # its rate is held fixed, and so sets the unit

# A job that fits in cache moves its bytes in this share of the time.
CACHED_COPY = 0.3
# The fit lowers the sum of three losses, and these weigh them: the time that a noisy choice loses,
# the misfit of the times, and the distance from the usual rates.
CHOICE_NOISE = 0.08
MISFIT_WEIGHT = 1
FLOOR_WEIGHT = 0.2  # of a large row's time over its floor, against the ratios within a row
USUAL_WEIGHT = 0.3
STEPS, STEP_SIZE, MOMENTUM = 600, 0.03, 0.9

# Where the fit starts, and what it keeps to for work that the times say little about.
USUAL_CYCLES = {"loops": 3, "placings": 6, "jumps": 20, "results": 1.5, COPY: 0.1}
USUAL_BYTE_CYCLES, USUAL_OTHER_CYCLES = 0.03, 0.5

Rates = dict[str, float]


def usual_rate(kind: str) -> float:
    return USUAL_CYCLES.get(kind, USUAL_BYTE_CYCLES if "bytes" in kind else USUAL_OTHER_CYCLES)


class Loss:
    """Its arrays have a line for each row, padded to the most tilings."""

    def __init__(self, rows: list[Row], kinds: list[str]) -> None:
        shape = len(rows), max(len(row.tilings) for row in rows)
        self.work, self.slowness = np.ones((*shape, len(kinds))), np.zeros(shape)
        self.present = np.zeros(shape)
        for i, row in enumerate(rows):
            for j, tiling in enumerate(row.tilings):
                copy = tiling.work[COPY] * usual_rate(COPY)
                self.work[i, j] = [tiling.work[kind] / copy for kind in kinds]
                self.slowness[i, j] = np.log(row.seconds[j] / min(row.seconds))
                self.present[i, j] = 1
        self.is_large = np.array([[row.size == "large"] for row in rows])
        self.over_floor = np.log([[min(row.seconds) / row.floor] for row in rows])

    def gradient(self, rates: Array) -> Array:
        """Of the first two losses, by the logarithms of the rates."""
        work = self.work @ rates
        odds = self.present * np.exp(
            -np.log((1 + work) / (1 + work).min(1)[:, None]) / CHOICE_NOISE
        )
        odds = odds + self.present * np.finfo(float).tiny
        chances = odds / odds.sum(1, keepdims=True)
        lost = (chances * self.slowness).sum(1, keepdims=True)
        by_choice = chances * (lost - self.slowness) / CHOICE_NOISE / (1 + work)
        times = np.where(self.is_large, 1, CACHED_COPY) + work
        errors = np.log(times) - self.slowness - self.over_floor
        shares = self.present / self.present.sum(1, keepdims=True)
        mean = (errors * shares).sum(1, keepdims=True)
        # tanh keeps a few wild times from ruling the fit.
        pulls = np.tanh(2 * (errors - mean))
        pulls += FLOOR_WEIGHT * self.is_large * np.tanh(2 * mean) - (pulls * shares).sum(1)[:, None]
        by_work = by_choice + MISFIT_WEIGHT * shares * pulls / times
        gradient: Array = np.einsum("ij,ijk->k", by_work, self.work) * rates
        return gradient


def fit(rows: list[Row]) -> Rates:
    """Descends on the rates' logarithms, which keeps them positive."""
    kinds = [kind for kind in rows[0].tilings[0].work if kind != COPY]
    loss = Loss(rows, kinds)
    usual = np.log([usual_rate(kind) for kind in kinds])
    logs, drift, spread = usual.copy(), np.zeros(len(kinds)), np.zeros(len(kinds))
    for step in range(STEPS):
        gradient = loss.gradient(np.exp(logs)) + USUAL_WEIGHT * (logs - usual)
        drift += (1 - MOMENTUM) * (gradient - drift)
        spread += (gradient**2 - spread) / (step + 1)
        logs -= STEP_SIZE * drift / np.sqrt(spread + np.finfo(float).eps)
    rates = {kind: float(f"{rate:.2g}") for kind, rate in zip(kinds, np.exp(logs), strict=True)}
    return rates | {COPY: usual_rate(COPY)}


def choice_of(row: Row, rates: Rates) -> int:
    costs = [sum(t.work[kind] * rate for kind, rate in rates.items()) for t in row.tilings]
    return costs.index(min(costs))


def write(rates: Rates, lanes: int) -> str:
    """Replaces one width's table, and returns it."""
    name = f"static const cpu_work_t rates_at_{lanes}_lanes"
    lines = "".join(f"    .{kind} = {rate:g},\n" for kind, rate in rates.items())
    table = f"{name} = {{\n{lines}}};"
    text, found = re.subn(name + r" = \{.*?\};", table, HEADER.read_text(), flags=re.DOTALL)
    if found != 1:
        raise ValueError(f"{HEADER} has no table for {lanes} lanes")
    HEADER.write_text(text)
    return table
