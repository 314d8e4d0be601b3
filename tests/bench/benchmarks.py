"""What is timed, and on which variation of a case."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .cases import Case
from .setting import CORES

# What a CPU gets through in a fraction of a second when it sums each window in full.
MOST_TAPS = 2**29
SMALL_BYTES = 1e6
OPENMP = {"OMP_NUM_THREADS": str(CORES), "OMP_PROC_BIND": "close"}
# Its helper processes would go on running during other benchmarks' samples.
INDUCTOR = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
# LiteRT allocates its own tensors. This gives them huge pages, as NumPy gives the others'.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def whole_batch(case: Case) -> int:
    return case.shape[0]


def bounded_batch(case: Case, most_taps: int = MOST_TAPS) -> int:
    """Enough images to keep every core equally busy, and to take a fraction of a second."""
    images = most_taps // case.with_batch(1).taps
    return min(case.shape[0], max(images // CORES, 1) * CORES)


def onednn_batch(case: Case) -> int:
    """It has only its reference kernel for channels-first integers, at about 10 ns a tap."""
    is_slow = "int" in case.dtype and case.layout == "first" and case.shape[1] > 1
    return bounded_batch(case, MOST_TAPS // 64 if is_slow else MOST_TAPS)


def separable_batch(case: Case) -> int:
    """onnxruntime's float32 kernels are quick on large windows too."""
    return case.shape[0] if case.dtype == "float32" and case.rank == 2 else bounded_batch(case)


def unfolded_batch(case: Case) -> int:
    """CLBlast writes out every tap, and has a launch for each plane."""
    if case.is_global:
        return case.shape[0]
    images = min(MOST_TAPS // 32 // case.with_batch(1).taps, 1024 // case.shape[1])
    return min(case.shape[0], max(images, 1))


@dataclass(frozen=True)
class Benchmark:
    module: str  # in adapters/
    kind: str = ""
    batch_on_cpu: Callable[[Case], int] = whole_batch  # its time is scaled up from this many
    # None leaves the case out. Of the peers, only oneDNN converts types or takes blocks.
    vary: Callable[[Case], Case | None] = lambda case: case if case.is_plain else None
    environment: dict[str, str] = field(default_factory=dict)


def unchanged(case: Case) -> Case:
    return case


def in_channels_last(case: Case) -> Case | None:
    return replace(case, layout="last") if case.block else None


def in_float32(case: Case) -> Case | None:
    return None if case.dtype == "float32" or case.converts_to else replace(case, dtype="float32")


def is_main(case: Case) -> bool:
    return case.dtype == "float32" and not case.backward and case.is_plain


def is_small(case: Case) -> bool:
    return case.bytes <= SMALL_BYTES


def is_for_litert(case: Case) -> bool:
    is_taken = case.dtype in ("float32", "float16", "int8") and case.is_plain and not case.backward
    return is_taken and (case.layout == "last" or case.shape[1] == 1)


def only(condition: Callable[[Case], bool]) -> Callable[[Case], Case | None]:
    return lambda case: case if condition(case) else None


def with_window_7(case: Case) -> Case | None:
    return replace(case, kernel=(7, 7), pad=(3, 3)) if case.kernel == (31, 31) else None


def padded(mode: str) -> Benchmark:
    def vary(case: Case) -> Case | None:
        return replace(case, padding_mode=mode) if any(case.pad) else None

    return Benchmark("opencl", "clpool", vary=vary)


BENCHMARKS = {
    "clpool": Benchmark("opencl", "clpool", vary=unchanged),
    "floor": Benchmark("opencl", "floor", vary=unchanged),
    "empty": Benchmark("opencl", "empty", vary=unchanged),
    "python": Benchmark("python", "clpool", vary=only(is_main)),
    "enqueue": Benchmark("opencl", "enqueue", vary=only(is_small)),
    "host": Benchmark("opencl", "host", vary=only(is_small)),
    # clpool on a variation, timed beside it so that the ratio comes from the same moments.
    "float32": Benchmark("opencl", "clpool", vary=in_float32),
    "7x7": Benchmark("opencl", "clpool", vary=with_window_7),
    "last": Benchmark("opencl", "clpool", vary=in_channels_last),
    "relu6": Benchmark("opencl", "clpool", vary=lambda case: replace(case, relu6=True)),
    "runtime": Benchmark("opencl", "clpool", vary=lambda case: replace(case, binding="runtime")),
    "replicate": padded("replicate"),
    "reflect": padded("reflect"),
    # The peers.
    "onednn": Benchmark("onednn", "", onednn_batch, unchanged, environment=OPENMP),
    "onnxruntime": Benchmark(
        "ort", "", separable_batch, environment={"ORT_DISABLE_TELEMETRY": "1"}
    ),
    "pytorch": Benchmark("pytorch", "pytorch", bounded_batch, environment=OPENMP),
    "openvino": Benchmark("vino", "", bounded_batch),
    "xnnpack": Benchmark("litert", "", bounded_batch, only(is_for_litert), HUGE_PAGES),
    "plain": Benchmark("opencl", "plain", bounded_batch),
    "clblast": Benchmark("clblast", "", unfolded_batch),
    "copy": Benchmark("pytorch", "copy"),
    "compile": Benchmark("pytorch", "compile", bounded_batch, environment=INDUCTOR),
    "cudnn": Benchmark("cudnn"),
}
CPU_PEERS = ["onednn", "onnxruntime", "pytorch", "openvino", "xnnpack", "plain", "clblast"]
BASELINES = ["plain", "clblast"]  # slow, and never the best
GPU_PEERS = ["copy", "pytorch", "compile", "cudnn"]
