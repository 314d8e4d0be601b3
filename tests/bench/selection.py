"""Which rows and benchmarks a command line asks for."""

import sys
from argparse import Namespace
from dataclasses import replace
from itertools import product

from .benchmarks import BASELINES, CPU_PEERS, GPU_PEERS, is_main
from .cases import HALVES, Case, random_layers, sample, workloads
from .cliffs import cliff_layers

NARROW_TYPES = ["float16", "int8"]
NARROW_BENCHMARKS = ["clpool", "floor", "float32", "onednn", "pytorch", "xnnpack"]


def layers_of(name: str, args: Namespace) -> list[Case]:
    if name in HALVES:
        layers = HALVES[name]()
        layers = sample(layers, args.sample or len(layers), args.seed)
    elif name == "cliffs":
        layers = [replace(c, binding=args.binding) for c in cliff_layers(args.cliffs, args.seed)]
    else:
        layers = random_layers(args.random, args.seed) if name == "random" else workloads()
    named = (layer for layer in layers if any(part in layer.name for part in args.rows.split(",")))
    return [replace(layer, layer_set=name) for layer in named]


def forms(
    layers: list[Case], all_types: list[str], sizes: list[str], args: Namespace
) -> list[Case]:
    large_bytes = 1e6 * (args.large_mb or (512 if args.torch_device == "cuda" else 96))
    cases = []
    for direction, types, size, layer, layout in product(
        args.directions, all_types, sizes, layers, args.layouts
    ):
        dtype, _, output = types.partition(":")
        case = replace(layer, direction=direction, dtype=dtype, converts_to=output, layout=layout)
        fills_blocks = not case.block or case.shape[1] % case.block == 0
        if fills_blocks and not (case.backward and ("int" in dtype or output)):
            cases.append(case.enlarged(large_bytes) if size == "large" else case)
    return cases


def chosen_cases(args: Namespace) -> list[Case]:
    """In order of importance, so that a run that is cut short has the rows that matter most."""
    cases = []
    for name in args.sets:
        layers = layers_of(name, args)
        cases += layers if name == "cliffs" else forms(layers, args.types, args.sizes, args)
        if args.is_whole and name == "unseen":
            cases += forms(layers, NARROW_TYPES, ["large"], args)
    if not cases:
        sys.exit("No row matches. The layers are named in workloads.csv and networks.csv.")
    return cases


def chosen_benchmarks(args: Namespace) -> list[str]:
    peers = args.peers
    if peers is None and args.torch_device:
        peers = [peer for peer in GPU_PEERS if peer != "cudnn" or args.torch_device == "cuda"]
    elif peers is None:
        peers = [peer for peer in CPU_PEERS if not (args.quick and peer in BASELINES)]
    on_cpu = [] if args.torch_device else ["python", "enqueue", "host", "float32", "7x7", "last"]
    return ["clpool", "floor", "empty", *on_cpu, *args.also, *peers]


def benchmarks_for(args: Namespace, case: Case) -> list[str]:
    """The whole run saves time by leaving out some that no target needs."""
    if case.is_cliff:
        return ["floor", "clpool"]
    if args.is_whole and not is_main(case):
        return NARROW_BENCHMARKS
    is_lean = args.is_whole and case.layer_set != "workloads"
    return [name for name in chosen_benchmarks(args) if not (is_lean and name in BASELINES)]
