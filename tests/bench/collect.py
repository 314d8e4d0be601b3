"""Writes tests/data/networks.csv: every distinct average pool of torchvision's and timm's networks.

Each network runs once on tensors that have shapes and no data, so no weights are needed.
docs/internals/benchmarks.md gives the command, and says what counts as a pool.
"""

import csv
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import timm
import torch
import torchvision
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .cases import NETWORKS, Case, Sizes, columns_of

COCO_IMAGE = (3, 480, 640)  # a detector resizes it to its own size
SINTEL_FRAME = (1, 3, 440, 1024)

Network = tuple[str, Callable[[], Any], list[Any]]  # its name, how to build it, and its arguments


def blank(*shape: int) -> Any:
    return torch.empty(shape, device="meta")


def torchvision_arguments(name: str, family: str) -> list[Any]:
    weights = torchvision.models.get_model_weights(name).DEFAULT
    if family == "detection":
        return [[blank(*COCO_IMAGE)]]
    if family == "optical_flow":
        return [blank(*SINTEL_FRAME)] * 2
    transforms = weights.transforms()
    size = (transforms.resize_size if family == "segmentation" else transforms.crop_size)[0]
    frames = re.findall(r"clip_len=(\d+)", weights.meta["_docs"]) if family == "video" else []
    return [blank(1, 3, *map(int, frames), size, size)]


def networks() -> Iterator[Network]:
    models = torchvision.models
    for family in ("classification", "segmentation", "detection", "optical_flow", "video"):
        options = {"weights_backbone": None} if family in ("segmentation", "detection") else {}
        for name in models.list_models(getattr(models, family, models)):
            build = partial(models.get_model, name, **options)
            yield f"torchvision.{name}", build, torchvision_arguments(name, family)
    for name in timm.list_models(exclude_filters="test_*"):
        config = timm.models.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
        yield f"timm.{name}", partial(timm.create_model, name), [blank(1, *config.input_size)]


class Weightless(TorchFunctionMode):  # type: ignore[misc]
    """Weights get no memory and no values. The tensors that networks are sized by keep theirs."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is torch.empty:
            return function(*args, **kwargs | {"device": "meta"})
        first = args[0] if args else kwargs.get("tensor")
        is_weight = torch.is_tensor(first) and (first.is_meta or first.requires_grad)
        if is_weight and re.fullmatch(r"[a-z]\w*_", function.__name__):
            return first
        if any(torch.is_tensor(value) and value.is_meta for value in args):
            args = [value.to("meta") if torch.is_tensor(value) else value for value in args]
        return function(*args, **kwargs)


def per_axis(value: Any, rank: int) -> Sizes:
    sizes = (value,) if isinstance(value, int) else tuple(value)
    return sizes * (rank // len(sizes))


def windows(shape: Sizes, output: Sizes, kernel: Sizes, stride: Sizes, pad: Sizes) -> Case:
    """Settings that have no effect get one value, so that equal layers compare equal."""
    stride = tuple(step if count > 1 else 1 for step, count in zip(stride, output, strict=True))
    case = Case("", shape, kernel, stride, pad)
    return replace(case, ceil=case.output_shape[2:] != output)


def pool_in(operator: str, args: Any, output: Sizes) -> Case | None:
    shape = tuple(args[0].shape)
    if operator == "mean" and len(shape) == 4 and len(args) > 1:
        axes = sorted(axis % 4 for axis in args[1] or ())
        if axes not in ([2, 3], [1, 2]):
            return None
        shape = shape if axes == [2, 3] else (shape[0], shape[3], shape[1], shape[2])
        return windows(shape, (1, 1), shape[2:], (1, 1), (0, 0))
    if not (match := re.fullmatch(r"_?(adaptive_)?avg_pool(\d)d", operator)):
        return None
    rank = int(match[2])
    shape, output = (1, *shape)[-rank - 2 :], output[-rank:]
    if match[1]:
        if any(size % bins for size, bins in zip(shape[2:], output, strict=True)):
            return Case("", shape, bins=output)
        kernel = tuple(size // bins for size, bins in zip(shape[2:], output, strict=True))
        return windows(shape, output, kernel, kernel, (0,) * rank)
    defaults: list[Any] = [None, None, (), 0, False, True]
    _, kernel, stride, pad, _, counts_pad = list(args) + defaults[len(args) :]
    case = windows(shape, output, *(per_axis(v, rank) for v in (kernel, stride or kernel, pad)))
    return replace(case, divisor="include_pad") if counts_pad and any(case.pad) else case


def signature(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(signature, value))
    return (value.shape, value.stride(), value.dtype) if torch.is_tensor(value) else value


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """Notes each pool under the first network that has it."""

    def __init__(self) -> None:
        super().__init__()
        self.network = ""
        self.pools: dict[Case, str] = {}
        self.known: dict[Any, Any] = {}  # PyTorch is slow to work out a result's shape

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        key = operator, signature(args), signature(list(kwargs.items()))
        if key in self.known:
            shape, strides, dtype = self.known[key]
            return torch.empty_strided(shape, strides, dtype=dtype, device="meta")
        result = operator(*args, **kwargs)
        if torch.is_tensor(result) and result.is_meta and args:
            if not operator._schema.is_mutable:
                self.known[key] = signature(result)
            name = operator.overloadpacket.__name__
            pool = torch.is_tensor(args[0]) and pool_in(name, args, tuple(result.shape))
            if pool and (pool.bins or max(pool.kernel + pool.stride) > 1):
                self.pools.setdefault(pool, self.network)
        return result


@torch.inference_mode()  # type: ignore[misc]
def main() -> None:
    warnings.simplefilter("ignore")
    recorder, count = Recorder(), 0
    for recorder.network, build, arguments in networks():
        count += 1
        try:
            with Weightless():
                model = build()
            model.to("meta").eval()
            with recorder:
                model(*arguments)
        except Exception as error:  # a detector gets as far as choosing among its boxes
            print(f"{recorder.network} stopped early: {error!r:.150}", file=sys.stderr)
    rows = [columns_of(replace(pool, name=name)) for pool, name in recorder.pools.items()]
    with NETWORKS.open("w", newline="") as file:
        file.write(
            f"# The average pools of {count} networks, written by tests/bench/collect.py. They are "
            f"from torchvision {torchvision.__version__} (the TorchVision maintainers and "
            f"contributors) and timm {timm.__version__} (Ross Wightman and contributors).\n"
        )
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
