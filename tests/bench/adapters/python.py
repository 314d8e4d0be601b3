"""clpool as a Python program calls it: `plan(x, out=y)`, on arrays from `np.empty`."""

import sys
from functools import partial
from typing import Any

import numpy as np

from ..cases import Case
from ..setting import Setting
from ..tensors import Array, poison
from . import BaseAdapter, Method, Methods


class Adapter(BaseAdapter):
    subtracts_call = False

    def __init__(self, kind: str, setting: Setting) -> None:
        super().__init__(kind, setting)
        sys.path.insert(0, str(setting.build / "python"))
        import clpool

        self.plan_class: Any = clpool.Plan

    def prepare(self, case: Case, source: Array, target: Array) -> Method:
        is_last = case.layout == "last"
        x, y = (np.empty(case.in_memory(t.shape), t.dtype) for t in (source, target))
        np.copyto(np.moveaxis(x, -1, 1) if is_last else x, source)
        poison(y)
        plan = self.plan_class(
            x.shape, x.dtype, channels_last=is_last, device=self.setting.device, **case.parameters
        )
        result = np.moveaxis(y, -1, 1) if is_last else y
        return Method(partial(plan, x, out=y), lambda: result, plan.choice.variant)

    def methods(self, case: Case, source: Array, target: Array) -> Methods:
        return {"plan": partial(self.prepare, case, source, target)}
