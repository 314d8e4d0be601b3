"""Average pooling on OpenCL devices, with each framework's own edge rules.

y = clpool.avg_pool(x, like="pytorch", kernel_size=3, stride=2, padding=1)

plan = clpool.Plan(x.shape, x.dtype, kernel=3, stride=1, padding="same_upper", divisor="kernel")
y = plan(x)
"""

from ._errors import AmbiguousError, Error, InvalidArgumentError, NoDeviceError, UnsupportedError
from ._layer import Layer, Quirk
from ._native import version as __version__
from ._plan import Choice, Plan, avg_pool

__all__ = [
    "AmbiguousError",
    "Choice",
    "Error",
    "InvalidArgumentError",
    "Layer",
    "NoDeviceError",
    "Plan",
    "Quirk",
    "UnsupportedError",
    "__version__",
    "avg_pool",
]
