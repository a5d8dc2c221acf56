"""A CUDA device that is simulated on the CPU, so that device faults show with no GPU.

A tensor is "on the GPU" if its storage is marked so. It then reports the device ``cuda:0``, and as
on a real GPU it cannot be mixed with host tensors or read by numpy. Mixed precision runs as the
CPU's own. Not simulated: Triton's kernels, CUDA's own kernels, and checks in the backward pass.
The real driver is never started, whichever build of torch is installed.
"""

import socket
import threading
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from ramura.tasks.structs.tensors import implementation

GPU = torch.device("cuda", 0)

_DEVICE_PROPERTIES = {
    Tensor.device.__get__: GPU,
    Tensor.is_cuda.__get__: True,
    Tensor.is_cpu.__get__: False,
}
_CUDA_ANSWERS = {
    "is_available": True,
    "is_bf16_supported": True,
    "device_count": 1,
    "current_device": 0,
    "set_device": None,
    "get_device_capability": (9, 0),
    "graph_pool_handle": (0, 1),
    "current_stream": None,
    "Stream": SimpleNamespace(wait_stream=lambda _: None),
    "stream": nullcontext(),
}
# These wait for the GPU, or copy from the host, so a CUDA graph cannot hold them.
_UNRECORDABLE = {"item", "tolist", "cpu", "cuda", "nonzero", "__bool__", "__int__", "__float__"}
_UNRECORDABLE |= {"__index__", "equal", "unique", "masked_select"}
_recording = threading.local()


def _tensors(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def _on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def _mark(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_gpu = True
    return result


def _move(tensor, to_gpu):
    if _on_gpu(tensor) == to_gpu:
        return tensor
    return _mark(tensor.clone()) if to_gpu else tensor.clone()


class _Graph:
    """A CUDA graph: the same calls on the same memory, with no Python between them.

    As on a GPU, it holds no results until it is replayed, nor after another graph has been.
    """

    latest = None

    def __init__(self):
        self._steps, self._made = [], []

    def note(self, function, args, kwargs, result):
        name, given = getattr(function, "__name__", ""), _tensors([args, kwargs])
        made = list(filter(_on_gpu, _tensors(result)))
        from_host = name in ("tensor", "as_tensor") or any(
            one.ndim and not _on_gpu(one) for one in given
        )
        if (made and from_host) or (name in _UNRECORDABLE and any(map(_on_gpu, given))):
            raise RuntimeError(f"{name} is not permitted while a stream is capturing")
        old = {one.untyped_storage().data_ptr() for one in given}
        new = [one.untyped_storage().data_ptr() not in old for one in _tensors(result)]
        if made or name == "__setitem__":
            self._steps.append((function, args, kwargs, _tensors(result), new))
            self._made += [one for one, own in zip(_tensors(result), new, strict=True) if own]

    def forget(self):
        for tensor in self._made:
            tensor.fill_(torch.nan if tensor.is_floating_point() else 0)

    def replay(self):
        if _Graph.latest:
            _Graph.latest.forget()
        _Graph.latest = self
        for function, args, kwargs, results, new in self._steps:
            again = _tensors(function(*args, **kwargs))
            for result, value, own in zip(results, again, new, strict=True):
                if own:
                    result.copy_(value)


@contextmanager
def _capture(graph, *_, **__):
    _recording.graph = graph
    try:
        yield
    finally:
        _recording.graph = None
    graph.forget()


def _capturing():
    return getattr(_recording, "graph", None) is not None


class _Dispatcher(TorchFunctionMode):
    """Sees each call into torch, and runs it on the CPU under CUDA's rules."""

    def __init__(self, calls):
        super().__init__()
        self._calls = calls

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = self._run(function, args, kwargs or {})
        if _capturing():
            _recording.graph.note(function, args, kwargs or {}, result)
        return result

    def _run(self, function, args, kwargs):
        name = getattr(function, "__name__", "")
        if function in _DEVICE_PROPERTIES and _on_gpu(args[0]):
            return _DEVICE_PROPERTIES[function]
        if name in ("device", "_parse_to", "__set__", "_has_compatible_shallow_copy_type", "copy_"):
            return function(*args, **kwargs)
        if name in ("cpu", "cuda"):
            return _move(args[0], name == "cuda")
        if name == "to":
            return self._to(*args, **kwargs)
        if kwargs.get("device") is not None and torch.device(kwargs["device"]).type != "meta":
            made = function(*args, **kwargs | {"device": "cpu"})
            return _move(made, torch.device(kwargs["device"]).type == "cuda")
        given = _tensors([args, kwargs])
        if not any(map(_on_gpu, given)):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__"):
            raise TypeError("numpy cannot read a tensor that is on the GPU")
        if name in ("__getitem__", "__setitem__") and _on_gpu(args[0]):
            given = _tensors(args[2:])  # Indices may stay on the host.
        if any(tensor.ndim and not _on_gpu(tensor) for tensor in given):
            raise RuntimeError(f"{name} was given tensors on both the GPU and the host")
        self._calls.append(name)
        return _mark(function(*args, **kwargs))

    def _to(self, tensor, *args, copy=False, **kwargs):
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        if args and isinstance(args[0], Tensor):
            to_gpu = _on_gpu(args[0])
        else:
            to_gpu = _on_gpu(tensor) if device is None else device.type == "cuda"
        converted = tensor.to(dtype or tensor.dtype, copy=copy)
        return _move(_mark(converted) if _on_gpu(tensor) else converted, to_gpu)


@contextmanager
def simulated_gpu():
    """Gives a list of the torch functions that ran on the GPU. Using the network is an error."""
    calls, hosts = [], []
    run_thread, start_autocast = threading.Thread.run, torch.autocast.__init__

    def run_with_gpu(thread):
        with _Dispatcher(calls):
            run_thread(thread)

    def autocast_on_cpu(self, device_type, *args, **kwargs):
        start_autocast(self, "cpu", *args, **kwargs)

    def no_triton(_):
        raise RuntimeError("Triton's interpreter would take minutes, so the chart is to use torch")

    def no_driver():
        raise AssertionError("this call needs CUDA's driver, so the simulation must answer it")

    def refuse(host, *_, **__):
        hosts.append(host)
        raise OSError("this machine is offline")

    with pytest.MonkeyPatch.context() as patch:
        for name, answer in _CUDA_ANSWERS.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        # Torch's own code, such as Adam's step, asks which accelerator torch was built for, and
        # then calls its driver from C++. Every build is to answer as the CPU build does.
        patch.setattr(torch.accelerator, "current_accelerator", lambda check_available=False: None)
        patch.setattr(torch.cuda, "CUDAGraph", _Graph)
        patch.setattr(torch.cuda, "graph", _capture)
        patch.setattr(torch.cuda, "device", nullcontext)
        patch.setattr(torch.cuda, "is_current_stream_capturing", _capturing)
        patch.setattr(torch.cuda, "_lazy_init", no_driver)
        patch.setattr(torch.backends.cudnn, "is_acceptable", lambda _: False)
        patch.setattr(torch.cuda, "device_of", no_triton)
        patch.setattr(threading.Thread, "run", run_with_gpu)
        patch.setattr(torch.autocast, "__init__", autocast_on_cpu)
        patch.setattr(socket, "getaddrinfo", refuse)
        implementation.cache_clear()
        try:
            with _Dispatcher(calls):
                yield calls
        finally:
            implementation.cache_clear()
    assert not hosts, f"tried to reach {hosts}"
