"""From a layer file to a run, with sources that the default device builds."""

import json

import numpy as np
import pytest
from command_line import clpool, refusal
from images import (
    PADDED,
    VERSION_1,
    clang,
    generate,
    layer,
    passes,
    source_for,
    stand_ins,
    stored_source,
    with_late_writes,
    write_layers,
)


def test_an_image_of_version_1_still_runs(tmp_path):
    """Late writes pin the safe distances too, which only hardware would otherwise miss."""
    source = stored_source("pool")
    image = tmp_path / "pool.cl"
    image.write_text(with_late_writes(source))
    assert passes(VERSION_1 / "layers.json", image) == 10
    report = json.loads(clpool("verify", "--image", image, "--json").stdout)
    assert report["passed"] >= 150 and report["skipped"] == 0


def test_streams_keep_their_marks_of_version_1(tmp_path):
    """A name ends with the bits that say it has movers, and a hash of its streams' names."""
    report = generate(VERSION_1 / "streams.json", tmp_path, "amd")
    assert [kernel["name"][-5:] for kernel in report["kernels"]] == ["mvcgt", "ap98s", "cffgk"]


def test_an_image_serves_every_size_of_a_range(tmp_path):
    """At 14x14, the first layer needs no bins and the second no padding."""
    layers = [
        layer("bins", [1, 14, 14, 3], adaptive_output=7),
        layer("same", [1, 14, 14, 3], kernel=2, padding="same_upper", divisor="exclude_pad"),
        layer("counted", [1, 14, 14, 3], divisor="include_pad", **PADDED),
    ]
    ranges = write_layers(tmp_path, [given | {"min_shape": [1, 4, 4, 3]} for given in layers])
    report = generate(ranges, tmp_path, "none", "--lanes", 2)
    assert len(report["model"]["layers"]) == len(layers)
    assert passes(ranges, tmp_path / "pool.cl") == 5 * len(layers)
    each_size = [
        given | {"name": f"{given['name']} {h} {w}", "shape": [1, h, w, 3]}
        for given in layers
        for h in range(4, 15)
        for w in range(4, 15)
    ]
    assert passes(write_layers(tmp_path, each_size), tmp_path / "pool.cl") == len(each_size)


def test_a_source_includes_two_generated_ones_from_its_folder(tmp_path):
    layers = [layer(dtype, [1, 4, 4, 3], dtype=dtype, kernel=2) for dtype in ("float32", "int8")]
    for given in layers:
        generate(write_layers(tmp_path, [given]), tmp_path / given["name"], "none", "--lanes", 2)
    own = '#include "float32/pool.cl"\n#include "int8/pool.cl"\n'
    (tmp_path / "own.cl").write_text(own)
    assert passes(write_layers(tmp_path, layers), tmp_path / "own.cl") == 2
    (tmp_path / "a -DX").mkdir()
    (tmp_path / "a -DX" / "own.cl").write_text(own)
    assert "cannot name its folder" in refusal("verify", "--image", tmp_path / "a -DX" / "own.cl")


def test_the_movers_of_two_sources_have_pipes_of_their_own(tmp_path):
    both = [source_for(tmp_path, [layer("a", [1, 8, 8, 4], kernel=k)], "amd") for k in (2, 3)]
    result = clang("".join(both), "-fsyntax-only", *stand_ins("amd"))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("before", "after"), [(0, 0), (1, 1), (2, 0)])
def test_a_gradient_runs_only_where_it_is_a_forward_pooling(tmp_path, before, after):
    dy = np.arange(2 * (4 + before + after), dtype=np.float32).reshape(1, 2, -1) ** 2
    np.save(tmp_path / "dy.npy", dy)
    words = [
        "run",
        tmp_path / "dy.npy",
        "-o",
        tmp_path / "dx.npy",
        "--backward",
        "--kernels",
        "fpga",
    ]
    words += ["--shape", "1x2x6", "--kernel", 3, "--stride", 1]
    words += ["--pad-begin", before, "--pad-end", after, "--divisor"]
    assert "fpga_window" in clpool(*words, "include_pad").stdout
    spread = [np.convolve(row, np.ones(3) / 3)[before : before + 6] for row in dy[0]]
    np.testing.assert_allclose(np.load(tmp_path / "dx.npy")[0], spread, rtol=1e-6)
    if before:
        assert "forward only" in refusal(*words, "exclude_pad")
