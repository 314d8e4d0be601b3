"""Record Ivy's functional API and torch frontend on the NumPy backend, which has no gradients."""

import copy
import importlib.metadata
import warnings

import ivy
import ivy.functional.frontends.torch as frontend

from . import common

POSITIONAL = ("kernel", "strides", "padding", "output_size")


def functional_args(rng, kernel, stride, layout):
    pads = common.pad_pairs(rng, kernel)
    symmetric = [[b, b] for b, _ in pads]
    padding = rng.choices(["SAME", "VALID", rng.randint(0, 2), pads, symmetric], [3, 2, 1, 3, 2])[0]
    args = dict(kernel=kernel, strides=stride, padding=padding)
    args.update(count_include_pad=rng.random() < 0.5, ceil_mode=rng.random() < 0.55)
    if layout.startswith("NC") or rng.random() < 0.3:
        args["data_format"] = layout
    return args


def frontend_args(rng, kernel, stride):
    pad = [common.edge_pad(rng, k, 0.15 / len(kernel)) for k in kernel]
    args = dict(kernel_size=kernel, stride=stride, padding=pad[0] if rng.random() < 0.15 else pad)
    args.update(count_include_pad=rng.random() < 0.5, ceil_mode=rng.random() < 0.55)
    return common.sometimes(rng, args, "stride", "padding")


def run(api, args, x):
    # Ivy writes the ceil overhang into the caller's list of pads.
    args = copy.deepcopy(args)
    positional = [args.pop(name) for name in POSITIONAL if name in args and "torch" not in api]
    if "torch" in api:
        return common.lookup(ivy, api)(frontend.tensor(x), **args).ivy_array.to_numpy()
    return common.lookup(ivy, api)(ivy.array(x), *positional, **args).to_numpy()


def make_case(rng):
    adaptive, torch_like = rng.random() < 0.1, rng.random() < 0.35
    rank = rng.choice([1, 2] if adaptive else [1, 2, 2, 3])
    last = not torch_like and not (adaptive and rank == 1) and rng.random() < 0.6
    shape, size, kernel, stride = common.geometry(rng, rank, last)
    layout = common.layout_name(rank, last)
    if adaptive:
        sizes = common.adaptive_sizes(rng, size)
        op, args = "adaptive_avg_pool", dict(output_size=sizes[0] if rank == 1 else sizes)
        if rank == 2 and not torch_like and not last:
            args["data_format"] = layout
    else:
        op = "avg_pool"
        args = (
            frontend_args(rng, kernel, stride)
            if torch_like
            else functional_args(rng, kernel, stride, layout)
        )
        if (rank > 1 or not torch_like) and rng.random() < 0.15:
            args["divisor_override"] = rng.choice([1, 1, 2, 3, 7, -2])
        common.sometimes(rng, args, "count_include_pad", "ceil_mode")
        common.abbreviate(rng, args, "kernel", "strides", "kernel_size", "stride")
    api = ("functional.frontends.torch.nn.functional." if torch_like else "") + f"{op}{rank}d"
    return common.record(
        rng, op, "ivy." + api, args, layout, common.values(rng, shape), lambda x: run(api, args, x)
    )


warnings.simplefilter("ignore", RuntimeWarning)
ivy.set_backend("numpy")
common.main("ivy", importlib.metadata.version("ivy") + " (numpy backend)", make_case)
