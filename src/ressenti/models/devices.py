"""Choosing where to compute, and keeping float32 exact there."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import torch

from ressenti.base.errors import InputError
from ressenti.base.progress import note
from ressenti.models.gpus import count_gpus, driver_problem, gpu_problem, why_no_gpu


@cache
def _note_once(message: str) -> None:
    note(message)


def _first_usable_gpu(required: bool) -> str:
    """This worker's GPU, or else the next one that torch can run on, or else the CPU."""
    gpus = count_gpus()
    rank = int(os.environ.get("LOCAL_RANK", 0))
    problems = []
    for index in ((rank + step) % gpus for step in range(gpus)):
        if (problem := gpu_problem(index)) is None:
            return f"cuda:{index}"
        problems.append(problem)
    if required:
        raise InputError(problems[0] if problems else f"there is no device 'cuda' here: {why_no_gpu()}")
    if problem := problems[0] if problems else driver_problem():
        _note_once(f"Using the CPU, because {problem}")
    return "cpu"


def choose_device(device: str | None = None) -> str:
    """The device asked for; or else this worker's GPU, where there is one. It is never one that torch cannot run on."""
    if device == "cpu":
        return "cpu"
    if device is None or device in ("auto", "cuda"):
        return _first_usable_gpu(required=device == "cuda")
    gpus = [f"cuda:{index}" for index in range(count_gpus())]
    if device not in gpus:
        cause = f": {why_no_gpu()}\n" if device.startswith("cuda") and not gpus else ". "
        raise InputError(f"there is no device '{device}' here{cause}Choose among: {', '.join(['cpu', *gpus])}.")
    if problem := gpu_problem(gpus.index(device)):
        raise InputError(problem)
    return device


@contextmanager
def switched(name: str, value: object, *backends: object) -> Iterator[None]:
    """Set one of torch's global switches for a while."""
    with ExitStack() as stack:
        for backend in backends:
            stack.callback(setattr, backend, name, getattr(backend, name))
            setattr(backend, name, value)
        yield


def _switch_tf32_off(stack: ExitStack) -> None:
    of: Any = torch.backends
    backends = of.cudnn.conv, of.cudnn.rnn, of.cuda.matmul, of.mkldnn.conv, of.mkldnn.matmul
    for backend in backends:
        stack.callback(setattr, backend, "fp32_precision", backend.fp32_precision)
    # torch has older switches for the same thing, which users' code may read. Reading one raises if it disagrees with
    # the newer ones, so they are set too, unless the caller has already made them disagree.
    with suppress(RuntimeError):
        stack.enter_context(switched("allow_tf32", False, of.cudnn))
    with suppress(RuntimeError):
        stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
    for backend in backends:
        backend.fp32_precision = "ieee"


def _switch_cudnn_attention_off(stack: ExitStack) -> None:
    """torch prefers it in bf16 on recent GPUs, and it compiles a kernel for each new length of clip."""
    stack.callback(torch.backends.cuda.enable_cudnn_sdp, torch.backends.cuda.cudnn_sdp_enabled())
    torch.backends.cuda.enable_cudnn_sdp(False)


class _SharedSwitches:
    """torch's switches are global, so the first thread in sets them, and the last one out puts them back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                _switch_tf32_off(self._stack)
                _switch_cudnn_attention_off(self._stack)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


_SWITCHES = _SharedSwitches()


@contextmanager
def exact_float32() -> Iterator[None]:
    """Compute without the caller's autocast, and without TF32: GPUs convolve in it by default, and it keeps 10 bits."""
    with _SWITCHES, torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield


@contextmanager
def exact_inference() -> Iterator[None]:
    """Compute in exact float32, without gradients."""
    with exact_float32(), torch.no_grad():
        yield


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # The second test fails where oneDNN has been told not to use AVX-512.
    return bool(torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def has_int8(device: torch.device) -> bool:
    """Whether this is a CPU that multiplies 8-bit integers quickly and without overflow."""
    return device.type == "cpu" and bool(torch.cpu._is_vnni_supported())
