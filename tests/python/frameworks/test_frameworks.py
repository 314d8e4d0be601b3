"""The installed package beside PyTorch, JAX and onnxruntime. test_install.py runs this."""

import re
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from model_tools import clpool_onnx
from onnx_models import network
from torch.autograd import forward_ad

import clpool
from clpool import _native

ARGUMENTS = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}


def avg_pool(x, **more):
    return clpool.avg_pool(x, like="pytorch", **ARGUMENTS, **more)


def random(*shape):
    return torch.rand(shape or (2, 5, 10, 9), generator=torch.Generator().manual_seed(0))


@pytest.fixture
def addresses(monkeypatch):
    """The pointers that reach the library."""
    seen, run = [], _native.run
    monkeypatch.setattr(_native, "run", lambda *args: (seen.extend(args[1:3]), run(*args)))
    return seen


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_pytorch_tensors_are_not_copied(addresses, dtype, memory_format):
    x = random().to(dtype, memory_format=memory_format)
    y = avg_pool(x)
    torch.testing.assert_close(y, F.avg_pool2d(x.double(), **ARGUMENTS).to(dtype))
    assert y.is_contiguous(memory_format=memory_format)
    assert addresses == [x.data_ptr(), y.data_ptr()]


def test_a_large_output_asks_for_huge_pages():
    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        pytest.skip("this system has no transparent huge pages")
    y = avg_pool(torch.ones(8, 64, 100, 100))
    maps = re.findall(
        r"^(\w+)-(\w+) .*?VmFlags:(.*?)$", Path("/proc/self/smaps").read_text(), re.M | re.S
    )
    (flags,) = (flags for a, b, flags in maps if int(a, 16) <= y.data_ptr() < int(b, 16))
    assert "hg" in flags.split()


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_a_large_result_is_an_ordinary_tensor_whose_memory_is_reused(memory_format):
    x = random(8, 64, 100, 100).to(memory_format=memory_format).requires_grad_()
    want = F.avg_pool2d(x, **ARGUMENTS)
    y = avg_pool(x)
    assert y.is_contiguous(memory_format=memory_format)
    gradients = (torch.autograd.grad(each.mul_(2).sum(), x)[0] for each in (y, want))
    torch.testing.assert_close(*gradients)
    address, view = y.data_ptr(), y.detach()[1:]
    del y
    other = avg_pool(x.detach() + 1)
    torch.testing.assert_close(view, want[1:])
    del view
    assert other.data_ptr() != address == avg_pool(x.detach()).data_ptr()


def test_a_repeated_call_still_sees_what_autograd_needs():
    x, y = random(), avg_pool(random())
    versions = [y._version] + [avg_pool(x, out=y)._version for _ in range(2)]
    assert versions[0] < versions[1] < versions[2]
    with pytest.raises(clpool.InvalidArgumentError, match="gradient"):
        avg_pool(x.requires_grad_(), out=y)
    torch.testing.assert_close(avg_pool(x.detach()._neg_view()), -y)


def test_autograd():
    x = random().requires_grad_()
    for loss in (torch.sum, lambda y: y.square().sum()):
        got, want = (
            torch.autograd.grad(loss(y), x) for y in (avg_pool(x), F.avg_pool2d(x, **ARGUMENTS))
        )
        torch.testing.assert_close(got, want)
    with pytest.raises(ValueError, match="gradient"):
        avg_pool(x, out=torch.empty(2, 5, 6, 5))


def test_forward_mode_differentiation():
    x, tangent = random(), 1 - random()
    with forward_ad.dual_level():
        y = forward_ad.unpack_dual(avg_pool(forward_ad.make_dual(x, tangent)))
    torch.testing.assert_close(y.primal, F.avg_pool2d(x, **ARGUMENTS))
    torch.testing.assert_close(y.tangent, F.avg_pool2d(tangent, **ARGUMENTS))


def test_a_trace_replays_the_pool():
    traced = torch.jit.trace(lambda x: avg_pool(x), random(), check_trace=False)
    torch.testing.assert_close(traced(-random()), F.avg_pool2d(-random(), **ARGUMENTS))


def test_a_lazily_negated_tensor():
    x = torch.complex(random(), random()).conj().imag
    torch.testing.assert_close(avg_pool(x), F.avg_pool2d(-random(), **ARGUMENTS))


def test_a_derivative_that_autograd_knows_to_be_zero():
    x = random().requires_grad_()
    assert not torch.autograd.grad(avg_pool(x).sgn().sum(), x)[0].any()
    with forward_ad.dual_level():
        y = avg_pool(forward_ad.make_dual(random(), random()).sgn())
        assert not forward_ad.unpack_dual(y).tangent.any()


def test_a_nested_tensor_is_named():
    with pytest.raises(ValueError, match="nested"):
        avg_pool(torch.nested.nested_tensor([random(5, 10, 9), random(5, 8, 9)]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("count_include_pad", [False, True])
def test_small_whole_numbers_give_pytorchs_bits(dtype, count_include_pad):
    x = (40 * random() - 20).round().to(dtype)
    want = F.avg_pool2d(x, **ARGUMENTS, count_include_pad=count_include_pad)
    assert torch.equal(avg_pool(x, count_include_pad=count_include_pad), want)


def test_tensors_that_are_not_in_host_memory_are_refused():
    for x in (random().to("meta"), random().to_sparse()):
        with pytest.raises(ValueError, match="dense, on the CPU"):
            avg_pool(x)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_the_result_can_be_changed_in_place(memory_format):
    x = (random() - 0.5).contiguous(memory_format=memory_format).requires_grad_()
    got, want = (
        torch.autograd.grad(y.relu_().sum(), x) for y in (avg_pool(x), F.avg_pool2d(x, **ARGUMENTS))
    )
    torch.testing.assert_close(got, want)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("size", [0, 2])
def test_tensors_with_no_batch_axis(rank, size):
    x = random(3, *[5] * rank).transpose(0, -1).requires_grad_()
    calls = [
        ("avg_pool", {"kernel_size": 2, "stride": 1}),
        ("adaptive_avg_pool", {"output_size": size}),
    ]
    for name, arguments in calls:
        got = clpool.avg_pool(x, like="torch", api=f"{name}{rank}d", **arguments)
        want = getattr(F, f"{name}{rank}d")(x, **arguments)
        torch.testing.assert_close(got, want)
        if want.numel():
            torch.testing.assert_close(
                *(torch.autograd.grad(y.square().sum(), x) for y in (got, want))
            )


VIEWS = {
    "contiguous": lambda x: x,
    "channels_last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "a crop of channels_last": lambda x: VIEWS["channels_last"](x)[:, :, 2:],
    "one channel of it": lambda x: VIEWS["channels_last"](x)[:, :1],
    "one channel, transposed": lambda x: x[:, :1].contiguous().transpose(2, 3),
    "one image of it": lambda x: VIEWS["channels_last"](x)[:1],
    "no batch axis": lambda x: x[0, :1],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", [torch.quint8, torch.qint8])
@pytest.mark.parametrize("engine", ["x86", "qnnpack"])
def test_quantized_tensors_round_as_in_pytorch(monkeypatch, view, dtype, engine):
    if engine not in torch.backends.quantized.supported_engines:
        pytest.skip(f"this PyTorch has no {engine} engine")
    monkeypatch.setattr(torch.backends.quantized, "engine", engine)
    x = VIEWS[view](torch.quantize_per_tensor(20 * random(2, 3, 8, 8), 0.5, 3, dtype))
    calls = [
        ("avg_pool2d", {"kernel_size": 2}),
        ("adaptive_avg_pool2d", {"output_size": (x.shape[-2] // 2, 4)}),
    ]
    for api, arguments in calls:
        pool = partial(clpool.avg_pool, like="pytorch", api=api, engine=engine, **arguments)
        try:
            want = getattr(F, api)(x, **arguments)
        except RuntimeError:
            with pytest.raises(ValueError, match="needs a batch axis"):
                pool(x)
            continue
        got = pool(x)
        assert (got.dtype, got.q_scale(), got.q_zero_point()) == (dtype, 0.5, 3)
        assert torch.equal(got.int_repr(), want.int_repr())
    with pytest.raises(ValueError, match="zero_point is 4, but the tensor's is 3"):
        clpool.avg_pool(x, like="pytorch", kernel_size=(2, 2), zero_point=4)
    with pytest.raises(ValueError, match="came from the quantized tensor"):
        clpool.avg_pool(x, like="flax", window_shape=(2,))


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
def test_jax_arrays_are_not_copied(addresses, dtype):
    x = jnp.asarray(random().numpy(), dtype)
    y = avg_pool(x)
    assert isinstance(y, jax.Array) and y.dtype == dtype
    want = F.avg_pool2d(torch.tensor(np.asarray(x, np.float64)), **ARGUMENTS)
    np.testing.assert_allclose(np.asarray(y, float), want, rtol=2**-8 if y.itemsize == 2 else 1e-5)
    assert addresses == [x.unsafe_buffer_pointer(), y.unsafe_buffer_pointer()]
    with pytest.raises(ValueError, match="cannot be written"):
        avg_pool(x, out=y)


def test_check_finds_where_onnxruntime_leaves_the_specification(tmp_path):
    model = network(tmp_path / "m.onnx", (2, 3, 8, 8))
    differ = tuple(map(int, onnxruntime.__version__.split(".")[:2])) < (1, 29)
    done = clpool_onnx(model, "--check")
    assert done.status == differ, done.err
    assert f"{3 - differ} equal onnxruntime's, {differ:d} differ" in done.out
    done = clpool_onnx(model, "--check", "--like", "onnxruntime")
    assert done.status == 0 and "3 equal onnxruntime's, 0 differ" in done.out


def test_an_output_type_has_a_gradient_and_a_clamp_has_none():
    x = torch.rand(1, 2, 8, requires_grad=True)
    pool = partial(clpool.avg_pool, kernel=2, kernels="generic_gather")
    y = pool(x, output_dtype=torch.bfloat16)
    y.sum().backward()
    assert y.dtype == torch.bfloat16 and (x.grad == 0.5).all()
    with pytest.raises(clpool.InvalidArgumentError, match="no derivative"):
        pool(x, clamp_min=0.5).sum().backward()
    quantized = torch.quantize_per_tensor(x.detach(), 0.01, 3, torch.quint8)
    expected = F.avg_pool1d(quantized.dequantize(), 2)
    torch.testing.assert_close(pool(quantized, output_dtype="float32"), expected)
