from typing import Any, NewType

Desc = NewType("Desc", object)
Context = NewType("Context", object)
Plan = NewType("Plan", object)

version: str
CLPOOL_TFLITE_IMAGE2D: int
CLPOOL_MNN_IMAGE2D: int

def describe(
    dtype: str,
    channels_last: bool | None,
    like: str | None,
    words: tuple[str, ...],
    shape: tuple[int, ...],
    input_strides: tuple[int, ...] | None,
    output_strides: tuple[int, ...] | None,
    /,
) -> tuple[
    Desc, str, str, bool, tuple[int, ...], bool, int, bool, list[tuple[str, str, bool, bool]]
]:
    """The fields of _layer.Description."""

def window(desc: Desc, axis: int, output: int, /) -> tuple[int, int, int]:
    """The first tap, the number of taps and the divisor."""

def resolve(desc: Desc, /) -> tuple[Any, ...]:
    """The fields of _models.windows.Geometry, after the first."""

def tile(
    desc: Desc, first: tuple[int, ...], count: tuple[int, ...], batch: int, channels: int, /
) -> tuple[Desc, tuple[int, ...], tuple[int, ...], tuple[int, ...], tuple[int, ...]]:
    """clpool_tile_of(), with another batch and other channels: the tile, the first and the count
    of its inputs, and the first and the count of its outputs."""

def translate(
    desc: Desc, like: str, /
) -> tuple[str, str | None, str | None, tuple[Any, ...] | None, Desc | None]:
    """The fields of _translation.Translation, with those of Steps as a plain tuple."""

def framework_find(like: str, /) -> str | None: ...
def framework_name(index: int, /) -> str | None: ...
def framework_version(like: str, /) -> str | None: ...
def find_device(selector: str | None, /) -> int:
    """The cl_device_id."""

def create_context(cl_context: int, cl_device_id: int, /) -> Context:
    """A cl_context of 0 makes a new one."""

def create_group(
    devices: str | None, image: str | None, blob: str | None, no_compile: bool, /
) -> tuple[object, list[str]]:
    """The group and its devices' names. Paired with a split's name, it serves as a Context."""

def placement(
    plan: Plan, index: int, /
) -> tuple[tuple[str, str, str] | None, tuple[str, int, float, str, int, str]] | None:
    """A device's choice and the rest of its placement; None past the last, or with no group."""

def create_plan(
    context: Context,
    desc: Desc,
    backward: bool,
    binding: str,
    kernels: str | None,
    packings: tuple[int, int],
    /,
) -> Plan: ...
def choice(plan: Plan, /) -> tuple[str, str, str]:
    """The variant, the defines and the reason."""

def run(plan: Plan, source: int, target: int, batch: int, /) -> None: ...
def enqueue(
    plan: Plan,
    queue: int,
    source: tuple[int, int],
    target: tuple[int, int],
    batch: int,
    wait_list: bytes,
    /,
) -> int:
    """Each tensor is a cl_mem and an offset. The caller owns the cl_event that is returned."""

def image2d_size(packing: int, channels_last: bool, shape: tuple[int, ...], /) -> tuple[int, int]:
    """The width and the height."""

def address(array: object, /) -> int: ...
