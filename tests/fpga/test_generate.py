"""`clpool fpga generate`: its layer file, its source, its recipes and its model."""

import json
import re
import resource
import subprocess

import pytest
from command_line import clpool, refusal
from images import (
    EXAMPLES,
    INTEL_STAND_INS,
    PADDED,
    clang,
    every_pipeline,
    generate,
    layer,
    source_for,
    write_layers,
)

SMALL = layer("pool", [1, 8, 8, 16], kernel=2)
STREAMED = layer(
    "streamed", [1, 8, 8, 16], streams={"input_stream": "local", "output_stream": "job"}, kernel=2
)


def report_on(folder, layers, *options):
    return generate(write_layers(folder, layers), folder, "intel", *options)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_needs_few_kernels_and_keeps_them_busy(tmp_path, example):
    report = generate(example, tmp_path, "intel")
    assert len(report["kernels"]) == (1 if "densenet" in example.stem else 2)
    layers = json.loads(example.read_text())["layers"]
    rates = [
        modelled["input_vectors"] / modelled["cycles"]
        for given, modelled in zip(layers, report["model"]["layers"], strict=True)
        if min(given["shape"][-3:-1]) >= 28
    ]
    assert rates and min(rates) >= 0.85
    assert "A model" in clpool("fpga", "generate", example, "--vendor", "amd").stdout


def test_the_model_counts_a_movers_single_elements(tmp_path):
    dense = report_on(tmp_path, [layer("a", [1, 10, 10, 20], kernel=1)], "--memory", "movers")
    assert dense["model"]["layers"][0]["cycles"] == 2 * 100  # it moves as one run
    wide = [layer("a", [1, 3, 10, 200], "channels_first", kernel=2)]
    tiled = report_on(tmp_path, wide, "--memory", "movers", "--on-chip-bytes", 512)
    (model,) = tiled["model"]["layers"]
    assert model["tiles"] > 1 and model["cycles"] == 3 * 10 * 200


def test_leading_padding_costs_no_iterations(tmp_path):
    padded = layer("a", [1, 16, 28, 28, 64], divisor="include_pad", **PADDED)
    (model,) = report_on(tmp_path, [padded])["model"]["layers"]
    assert model["cycles"] == 17 * 29 * 29 * 4


def test_layers_share_a_kernel_where_they_can(tmp_path):
    def kernels(*layers):
        return [kernel["description"] for kernel in report_on(tmp_path, layers)["kernels"]]

    included = layer("b", [1, 9, 9, 40], divisor="include_pad", **PADDED)
    excluded = layer("c", [1, 9, 9, 40], divisor="exclude_pad", **PADDED)
    (shared,) = kernels(SMALL, included)
    assert "zeros padding, include_pad divisor, windows to 1x3x3" in shared
    (shared,) = kernels(included, excluded)
    assert "any divisor" in shared
    halved = layer("d", [1, 16, 16, 64], kernel=2)
    (shared,) = kernels(halved, layer("global", [1, 8, 8, 64], adaptive_output=1))
    assert shared.startswith("bins")
    assert len(kernels(SMALL, SMALL | {"name": "bytes", "dtype": "int8"})) == 2


def test_the_options_size_the_image(tmp_path):
    given = [layer("a", [1, 100, 100, 64], divisor="kernel", **PADDED)]
    whole = report_on(tmp_path, given)
    assert whole["model"]["on_chip_bytes"] == (2 * 100 + 2) * 64 * 4
    assert "16 channels" in whole["kernels"][0]["description"]
    assert "4 channels" in report_on(tmp_path, given, "--lanes", 4)["kernels"][0]["description"]
    roomy = report_on(tmp_path, given, "--headroom", 50)
    assert "pixel of 6, line of 900" in roomy["kernels"][0]["description"]
    tight = report_on(tmp_path, given, "--on-chip-bytes", 20000)["model"]
    assert 19000 < tight["on_chip_bytes"] <= 20000
    assert tight["layers"][0]["tiles"] == 3
    assert tight["layers"][0]["bytes_read"] == 100 * 104 * 64 * 4


def names_in(source):
    """The macros that outlive a source, and what it declares at file scope."""
    macros = re.findall(r"#define (\w+)", clang(source, "-E", "-dM").stdout)
    tree = clang(source, "-w", "-fsyntax-only", "-Xclang", "-ast-dump").stdout
    tops = re.findall(r"^[|`]-(?:Function|Typedef|Var)Decl .*?(\w+) '", tree, re.M)
    return set(macros), set(tops)


def test_names_are_prefixed_and_no_macro_leaks(tmp_path):
    layers = every_pipeline()[3:5] + [SMALL | {"dtype": "float16"}]
    layers += [SMALL | {"name": "bytes", "dtype": "uint8"}]
    source = source_for(tmp_path, layers, "intel")
    assert '#include "' not in source
    assert all(name.startswith("CLPOOL_") for name in re.findall(r"#\s*define (\w+)", source))
    assert all(name.startswith("CLPOOL_") for name in re.findall(r"#\s*undef (\w+)", source))
    base_macros, base_names = names_in("")
    macros, names = names_in(source)
    assert macros == base_macros
    builtin = re.compile(
        r"clpool|convert_|vload_|vstore_|clamp$|min$|max$|isnan$|ldexp$|clz$|__builtin"
    )
    assert len(names - base_names) > 100
    assert [name for name in names - base_names if not builtin.match(name)] == []


@pytest.mark.parametrize("memory", ["direct", "movers"])
def test_intels_branch_parses_and_asks_nothing_that_aoc_refuses(tmp_path, memory):
    source = source_for(tmp_path, [*every_pipeline(), STREAMED], "intel", "--memory", memory)
    result = clang(source, "-fsyntax-only", *INTEL_STAND_INS)
    assert result.returncode == 0, result.stderr
    assert "max_global_work_dim" in result.stderr
    assert not re.search("#pragma ii|singlepump", clang(source, "-E").stdout)


@pytest.mark.parametrize(
    ("vendor", "rule"),
    [("intel", r"^aoc .* pool\.cl"), ("amd", r"^v\+\+ -c --mode hls .*clpool2_")],
)
def test_the_recipe_has_a_rule_for_each_stage(tmp_path, vendor, rule):
    generate(write_layers(tmp_path, [SMALL]), tmp_path, vendor)
    (tmp_path / "pool.aocx").touch()  # the emulator's, which must not pass for a bitstream
    for target in ("emulation", "report", "hardware"):
        command = ["make", "-n", "-C", tmp_path, target, "BOARD_PACKAGE=b", "PLATFORM=p"]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert re.search(rule, printed, re.M)


def test_a_layers_name_stays_text(tmp_path):
    name = "a */ kernel void b() {} /* $(shell x) ??/ \\ é"
    source = source_for(tmp_path, [SMALL | {"name": name}], "intel")
    assert "for a _/ kernel void b__ __ /_ __shell x_" in source
    assert "shell" not in (tmp_path / "Makefile").read_text()


def test_files_of_the_users_own_are_not_replaced(tmp_path):
    words = ["fpga", "generate", write_layers(tmp_path, [SMALL]), "--vendor", "amd", "-o", tmp_path]
    (tmp_path / "Makefile").write_text("all:\n")
    assert "not generated by clpool" in refusal(*words)
    assert (tmp_path / "Makefile").read_text() == "all:\n"
    assert not (tmp_path / "pool.cpp").exists()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rtl_words(folder, cores):
    """Layers of different widths each get a core."""
    layers = [SMALL | {"name": f"{i}", "dtype": "int8", "bits": 8 - i} for i in range(cores)]
    path = write_layers(folder, layers)
    return ["fpga", "generate", path, "--vendor", "rtl", "-o", folder / "rtl"]


@pytest.mark.parametrize("obstacle", ["a full disk", "a folder"])
def test_a_failure_on_a_late_file_leaves_the_earlier_design(tmp_path, obstacle):
    folder = tmp_path / "rtl"
    clpool(*rtl_words(tmp_path, 1))
    before = contents(folder)
    if obstacle == "a folder":
        (folder / "kernel.xml").unlink()
        (folder / "kernel.xml").mkdir()
        assert "kernel.xml: Is a directory" in refusal(*rtl_words(tmp_path, 3))
        (folder / "kernel.xml").rmdir()
        del before["kernel.xml"]
    else:
        # The modules and the cores fit, and the list of layers after them does not.
        words = rtl_words(tmp_path, 3)
        layers = json.loads(words[2].read_text())["layers"]
        write_layers(tmp_path, [layers[i % 3] | {"name": f"{i}"} for i in range(120)])
        limit = (2**15, 2**15)
        message = refusal(
            *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        )
        assert "image.txt: File too large" in message
    assert contents(folder) == before


def test_cores_that_are_no_longer_made_go_and_the_users_files_stay(tmp_path):
    folder = tmp_path / "rtl"
    clpool(*rtl_words(tmp_path, 1))
    expected = contents(folder)
    clpool(*rtl_words(tmp_path, 4))
    own = {
        "clpool_core_2.sv": b"module rewritten; endmodule\n",
        "clpool_core_4.sv": (folder / "clpool_core_3.sv").read_bytes(),
    }
    for name, text in own.items():
        (folder / name).write_bytes(text)
    clpool(*rtl_words(tmp_path, 1))
    assert contents(folder) == expected | own
    assert "clpool_core_2.sv was not generated by clpool" in refusal(*rtl_words(tmp_path, 3))
    assert contents(folder) == expected | own


def streamed(name, **streams):
    return SMALL | {"name": name} | streams


@pytest.mark.parametrize(
    ("layers", "options", "words"),
    [
        ([], [], "at least one layer"),
        ([SMALL, SMALL], [], "two layers are named 'pool'"),
        ([SMALL | {"layuot": "x"}], [], 'layers[0]: unknown key "layuot"'),
        ([SMALL | {"layout": "NHWC"}], [], "channels_first or channels_last"),
        ([SMALL | {"shape": [1, "N", 8, 8]}], [], '"shape"[1] must be a whole number'),
        ([SMALL | {"dtype": None}], [], '"dtype" is missing'),
        ([SMALL | {"args": {"kernel": 0}}], [], "layer 'pool': kernel"),
        ([SMALL | {"args": PADDED}], [], "frameworks divide differently"),
        ([SMALL | {"dtype": "float64"}], [], "layer 'pool': the FPGA pipelines do not take"),
        ([SMALL], ["--safe-distance", 1], "it must be 2 to 64"),
        ([SMALL], ["--lanes", 12], "power of two"),
        ([STREAMED], ["--on-chip-bytes", 100], "the layers need 320"),
        ([streamed("a", input_stream="x); evil(")], [], "lower-case letters"),
        ([streamed("a", input_stream="x", output_stream="x")], [], "both the input and"),
        (
            [streamed("a", input_stream="x"), streamed("b", input_stream="x", output_stream="y")],
            [],
            "two kernels would read the stream 'x'",
        ),
        (
            [streamed("a", output_stream="x"), streamed("b", input_stream="x", dtype="int8")],
            [],
            "differ in type or layout",
        ),
    ],
)
def test_a_bad_layer_is_refused_and_nothing_is_written(tmp_path, layers, options, words):
    path = write_layers(tmp_path, layers)
    out = tmp_path / "image"
    assert words in refusal("fpga", "generate", path, "--vendor", "intel", "-o", out, *options)
    assert not out.exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"version": 2, "networks": []}', '"version" must be the number 1'),
        ('{"layers": []}', '"version" must be the number 1'),
        ('{"version": 1, "layers": [], "layers": []}', "duplicate"),
        ("[]", "expected an object"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, words):
    (tmp_path / "layers.json").write_text(text)
    assert words in refusal("fpga", "generate", tmp_path / "layers.json", "--vendor", "amd")
