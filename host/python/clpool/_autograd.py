"""A plan as a step of PyTorch's autograd. It is imported when a tensor needs a gradient."""

from collections.abc import Callable
from typing import Any

import torch

Pass = Callable[[Any], Any]


class Linear(torch.autograd.Function):  # type: ignore[misc]
    """Pooling is linear, so its gradient needs no saved tensor."""

    @staticmethod
    def forward(ctx: Any, x: Any, apply: Pass, transpose: Pass) -> Any:
        ctx.transpose = transpose
        return apply(x)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, None, None]:
        return ctx.transpose(gradient), None, None
