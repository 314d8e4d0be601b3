"""The stream cores match the reference on random layers, whatever happens at their ports."""

import random

import numpy as np
import pytest
from bench import Image, Run, design_of, reference, simulate
from fpga.images import PADDED, layer
from fpga.rtl_tools import FULL, needs_rtl_tools
from random_layers import random_family, values_of

pytestmark = needs_rtl_tools

CYCLES_AFTER_RESET = 1
CYCLES_TO_CHANGE_LAYER = 3

# The lanes of each build, and the sizes of its families.
LANES = [1, 2, 3, 1, 2, 5, 1, 2, 3, 8] if FULL else [2]
FAMILIES = [1] * 8 + [3] * 4 + [245] * 4 if FULL else [1] * 6 + [3] * 2 + [30] * 3
assert not FULL or len(LANES) * sum(FAMILIES) >= 10000


def random_input(rng, given):
    """Half of the images are nearly all at one end of the range, where a sum could overflow."""
    values = values_of(given)
    x = rng.integers(values.start, values.stop, given["shape"])
    extreme = rng.choice([values[0], values[-1]], given["shape"][-1])
    return np.where(rng.random(x.shape) < rng.choice([0, 0, 0.9, 1]), extreme, x)


def images_of(folder, cores, rng):
    """An image for each layer of each core."""
    layers = [(core, each) for core in cores for each in core.layers]
    inputs = [random_input(rng, each.given) for _, each in layers]
    results = reference(folder, [each.given for _, each in layers], inputs)
    images = {core.number: [] for core in cores}
    for (core, each), x in zip(layers, inputs, strict=True):
        channels = x.shape[-1]
        size = each.output_beats // -(-channels // core.lanes) * channels
        images[core.number].append(Image(each, x, results[:size]))
        results = results[size:]
    assert not len(results)
    return images


def disturbed_runs(r, core, images):
    """Each image is sent whole under stalls, after a reset, and once more cut short by a reset."""
    for image, following in zip(images, r.sample(images, len(images)), strict=True):
        cut = r.randint(1, max(1, following.layer.input_beats - 1))
        gaps = r.choice([(10, 10), (50, 50), (75, 5), (5, 80)])
        yield Run(core, [image, following], *gaps, r.random() < 0.3, cut=cut)


def check(folder, layers, lanes, seed):
    r = random.Random(seed)
    cores = design_of(folder, layers, "--lanes", lanes)
    images = images_of(folder, cores, np.random.default_rng(seed))
    runs, timed = [], []
    for core in cores:
        own = images[core.number]
        runs += disturbed_runs(r, core, own)
        timed.append(Run(core, [image for image in own for _ in range(r.randint(1, 2))]))
    simulate(folder, runs + timed)
    for run in timed:
        changes = CYCLES_TO_CHANGE_LAYER * (len(run.core.layers) - 1)
        modelled = sum(image.layer.cycles for image in run.images)
        assert run.cycles <= modelled + changes + run.core.latency + CYCLES_AFTER_RESET, (
            f"core {run.core.number}"
        )


@pytest.mark.parametrize("seed", range(len(LANES)))
def test_random_layers(tmp_path, seed):
    r, lanes = random.Random(seed), LANES[seed]
    families = (random_family(r, f"f{i}", size, lanes) for i, size in enumerate(FAMILIES))
    check(tmp_path, [given for family in families for given in family], lanes, seed)


def test_deep_buffers_and_wide_sums(tmp_path):
    """Slices of one beat share each kind of buffer with slices that fill several banks."""
    same = PADDED | {"divisor": "exclude_pad"}
    rescaled = {"scale": 0.37, "output_scale": 0.0021, "zero_point": -3, "clamp_max": 6}
    moving = {"kernel": 201, "stride": 1, "pad_begin": 100, "pad_end": 100}
    gaps = {"kernel": 100, "stride": 150, "pad_begin": 20, "pad_end": 90}
    layers = [
        layer("deep rows", [1, 4, 35, 130], dtype="int8", **same),
        layer("thin rows", [1, 4, 1, 1], dtype="int8", **same),
        layer("deep planes", [1, 3, 9, 9, 53], dtype="uint8", tie="even", clamp_max=130, **same),
        layer("deep bins", [1, 7, 2100], dtype="int16", adaptive_output=2),
        layer("thin bins", [1, 7, 1], dtype="int16", adaptive_output=2, clamp_min=-9),
        # Whole axes share an accumulator, whether they are cropped or lie outside uneven bins.
        layer("cropped", [1, 5, 6, 3], dtype="int16", kernel=[3, 6], pad=[-1, 0]),
        layer("whole planes", [1, 3, 4, 7, 3], dtype="int16", adaptive_output=[1, 1, 3]),
        layer("32-bit sums", [1, 200, 200, 1], dtype="int16", adaptive_output=1, **rescaled),
        layer("moving", [1, 300, 23], dtype="int8", padding_mode="replicate", **moving),
        layer("gaps", [1, 470, 2], dtype="int8", padding_mode="replicate", **gaps),
    ]
    bits = {"int8": 8, "uint8": 8, "int16": 16}
    check(tmp_path, [given | {"bits": bits[given["dtype"]]} for given in layers], 1, seed=0)
