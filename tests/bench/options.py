"""The suite's command line."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from .benchmarks import CPU_PEERS, GPU_PEERS
from .cases import BLOCKS, ELEMENT_BYTES

SETS = ["unseen", "tuning", "workloads", "random", "cliffs"]
WHOLE_RUN = ["unseen", "workloads", "random", "cliffs"]
# With none of these options, the run is the whole one.
NARROWING = "sets rows random cliffs sizes layouts types directions also peers quick torch_device"
RANDOM_LAYERS, CLIFF_LAYERS = 4, 2000
EXAMPLES = """examples:
  ./dev bench                 (checks every target)
  ./dev bench --lanes 8
  ./dev bench --quick
  ./dev bench --sets tuning --sample 10 --sizes large
  ./dev bench --cliffs 200 --seed 7
  ./dev bench --rows inception,pranet --sizes large --peers onednn
  ./dev bench --types float16,bfloat16,int8 --peers onednn,pytorch
  ./dev bench --directions backward --peers pytorch
  ./dev bench --also runtime,replicate,reflect --peers none
  ./dev bench --random 30 --seed 7 --runtime pocl
"""


def list_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        words = [] if text == "none" else list(dict.fromkeys(text.split(",")))
        if unknown := [word for word in words if word not in choices]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is none of {', '.join(choices)}")
        return words

    return parse


def count(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return int(text)


def choose_sets(args: argparse.Namespace, defaults: argparse.Namespace) -> None:
    args.is_whole = all(vars(args)[name] == vars(defaults)[name] for name in NARROWING.split())
    counted = [name for name in ("random", "cliffs") if vars(args)[name]]
    args.sets = WHOLE_RUN if args.is_whole else args.sets or counted or ["workloads"]
    args.random = RANDOM_LAYERS if args.random is None else args.random
    args.cliffs = CLIFF_LAYERS if args.cliffs is None else args.cliffs


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev bench",
        description="Time clpool against other libraries. Lists are separated by commas.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument

    def add_list(name: str, choices: Iterable[str], default: str | None, note: str = "") -> None:
        text = f"{note}{', '.join(choices)}" + (f" (default: {default})" if default else "")
        add(name, type=list_of(choices), default=default, metavar="LIST", help=text)

    add("--quick", action="store_true", help="shorter samples, and no plain kernel or CLBlast")
    add(
        "--runtime",
        choices=["intel", "pocl", "system"],
        default="intel",
        help="Intel's CPU runtime (the default), PoCL, or whatever is installed",
    )
    add("--device", default="", help="which of that runtime's devices, as for clpool")
    add("--lanes", type=int, choices=[8], help="hold clpool and the peers to AVX2")
    add_list("--sets", SETS, None, "of layers: ")
    add(
        "--sample",
        type=count,
        default=5,
        metavar="N",
        help="unseen or tuning layers for each kind of window (default: 5; 0 is all)",
    )
    add("--choice", action="store_true", help="also time the default against every tiling")
    add("--rows", default="", metavar="LIST", help="only layers whose names contain one of these")
    add("--random", type=count, metavar="N", help="N random layers of the kind that networks have")
    add("--cliffs", type=count, metavar="N", help="search for cliffs among N layers of every kind")
    add(
        "--binding",
        choices=["specialised", "runtime"],
        default="specialised",
        help="in that search",
    )
    add("--seed", type=int, default=1, help="of the sample, the random layers and the search")
    add_list("--sizes", ["listed", "large"], "listed,large")
    add_list("--layouts", ["first", "last", *BLOCKS], "first,last", "channels ")
    pairs = [f"{a}:{b}" for a in ELEMENT_BYTES for b in ELEMENT_BYTES if a != b]
    add(
        "--types",
        type=list_of([*ELEMENT_BYTES, *pairs]),
        default="float32",
        metavar="LIST",
        help=f"{', '.join(ELEMENT_BYTES)}, or INPUT:OUTPUT to convert (default: float32)",
    )
    add_list("--directions", ["forward", "backward"], "forward")
    add_list("--also", ["runtime", "replicate", "reflect", "relu6"], "none", "clpool again with: ")
    add_list("--peers", dict.fromkeys(CPU_PEERS + GPU_PEERS), None, "none, or any of: ")
    add("--output", type=Path, metavar="FOLDER", help="for the results (default: build/bench)")
    add("--resume", action="store_true", help="keep the rows that are in that folder already")
    add(
        "--minutes", type=float, help="start no row after this long, and exit with 3 if any is left"
    )
    add("--large-mb", type=float, help="the bytes of a large row (default: 96, or 512 on a GPU)")
    # These are for ./dev and gpu-race.sh to give.
    add("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    add("--tools", type=Path, default=Path(), help=argparse.SUPPRESS)
    add("--torch-device", choices=["cuda", "cpu"], help=argparse.SUPPRESS)
    args = parser.parse_args(words)
    if args.lanes and args.runtime != "intel":
        parser.error("--lanes needs Intel's runtime")
    choose_sets(args, parser.parse_args([]))
    return args
