"""Compiles the kernel that each vendor's GPU would get for each benchmark layer, and checks it.

    PYTHONPATH=tests python3 tests/kernels/gpu/compilers.py [OPTION]... [WORD]...

It takes the layers whose labels hold every word. tools/stacks.sh fetches the compilers, and none
of them needs a GPU.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.cases import Case
from probe import BIN, PROFILES, STACKS, Choice, choose, cross_build, matching, run

MOST_PRIVATE_BYTES = 64
SMALL_WINDOW = 3  # along any axis


@dataclass(frozen=True)
class Compiled:
    private_bytes: int
    spills: int = 0  # Mesa counts them as private bytes, and may not name them
    registers: int = 0
    occupancy: int = 0  # in the vendor's own measure
    seconds: float = 0


Program = tuple[Path, str]  # the source, and the build options


def most(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)), default=0)


def least(pattern: str, text: str) -> int:
    return min(map(int, re.findall(pattern, text)))


def intel(programs: list[Program]) -> Iterator[Compiled]:
    """The occupancy is the SIMD width."""
    for source, options in programs:
        words = ["compile", "-device", "tgllp", "-file", source, "-options", options]
        words += ["-output", source, "-output_no_suffix"]
        run(STACKS, "compilers", "sh", "-c", 'exec /usr/bin/ocloc-* "$@"', "-", *words)
        text = source.with_suffix(".cl.bin").read_text("latin-1")
        yield Compiled(
            private_bytes=most(r"private_size: +(\d+)", text),
            spills=most(r"spill_size: +(\d+)", text),
            occupancy=least(r"simd_size: +(\d+)", text),
        )


def amd(processor: str, programs: list[Program]) -> Iterator[Compiled]:
    """The occupancy is the waves on each SIMD."""
    for source, options in programs:
        words = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", "-O3", "-S", "-o", "-"]
        text = run(STACKS, "compilers", "clang-21", *words, *options.split(), source).stdout
        kernel = "".join(re.findall(r"; Kernel info:.*?; Occupancy: \d+\n", text, re.S))
        yield Compiled(
            private_bytes=most(r"ScratchSize: (\d+)", kernel),
            spills=most(r"vgpr_spill_count: +(\d+)", text),
            registers=most(r"NumVgprs: (\d+)", kernel),
            occupancy=least(r"Occupancy: (\d+)", kernel),
        )


def mesa(stack: str, programs: list[Program]) -> Iterator[Compiled]:
    """Only Mali's compiler is asked for an occupancy: 2 is all of a core's threads, and 1 half."""
    tools = cross_build("arm64", "gpu_compile") if stack in ("mali", "videocore") else BIN
    words = [word for program in programs for word in program]
    settings = {"MESA_SHADER_CACHE_DISABLE": "true", "BIFROST_MESA_DEBUG": "shaderdb"}
    log = run(STACKS, stack, tools / "gpu_compile", *words, **settings).stderr
    for said, size, seconds in re.findall(r"(.*?)compiled: (\d+) .*?, (\S+) seconds", log, re.S):
        yield Compiled(
            private_bytes=int(size),
            spills=most(r"(\d+):\d+ spills", said),
            registers=most(r"(\d+) registers", said),
            occupancy=min(map(int, re.findall(r"(\d+) threads", said)), default=0),
            seconds=float(seconds),
        )


@dataclass(frozen=True)
class Compiler:
    profile: str
    compile: Callable[[list[Program]], Iterator[Compiled]]
    least_occupancy: int = 0  # for a small window


COMPILERS = {
    "intel": Compiler("intel-xe-lp", intel, 16),
    "rdna": Compiler("amd-gfx1030", partial(amd, "gfx1030"), 4),
    "cdna": Compiler("amd-gfx90a", partial(amd, "gfx90a"), 4),
    "radeon": Compiler("mesa-radeon-rx6800", partial(mesa, "radeon")),
    "adreno": Compiler("mesa-adreno-630", partial(mesa, "adreno")),
    "mali": Compiler("mesa-mali-g610", partial(mesa, "mali"), 2),
    "videocore": Compiler("mesa-videocore-7", partial(mesa, "videocore")),
}


def compile_cases(name: str, cases: list[Case]) -> Iterator[tuple[Case, Choice, Compiled]]:
    """Leaves out a case whose program an earlier one has."""
    compiler = COMPILERS[name]
    chosen: dict[Choice, Case] = {}
    for case in cases:
        chosen.setdefault(choose(case, PROFILES / f"{compiler.profile}.json"), case)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        programs = []
        for choice in chosen:
            source = Path(folder, f"{choice.variant}.cl")
            source.write_text(choice.source)
            programs.append((source, f"-cl-std=CL1.2 -w {choice.defines}"))
        yield from zip(chosen.values(), chosen, compiler.compile(programs), strict=True)


def is_good(name: str, case: Case, compiled: Compiled) -> bool:
    is_small = 0 < max(case.kernel, default=0) <= SMALL_WINDOW
    return (
        compiled.spills == 0
        and compiled.private_bytes <= MOST_PRIVATE_BYTES
        and (not is_small or compiled.occupancy >= COMPILERS[name].least_occupancy)
    )


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--compiler", action="append", choices=COMPILERS)
    parser.add_argument("--dtype", action="append")
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    cases = matching(arguments.words, arguments.dtype or ["float32", "float16", "int8"])
    failures = 0
    for name in arguments.compiler or COMPILERS:
        for case, choice, compiled in compile_cases(name, cases):
            good = is_good(name, case, compiled)
            failures += not good
            print(
                "ok  " if good else "FAIL", name, case.label, choice.variant, compiled, flush=True
            )
    print(failures, "failed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
