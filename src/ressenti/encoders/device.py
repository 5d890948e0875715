"""Choosing where to compute, and keeping float32 exact there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ressenti.base.errors import InputError


def choose_device(device: str | None = None) -> str:
    """The device asked for; or else this worker's GPU, where there is one."""
    gpus = torch.cuda.device_count() if device != "cpu" and torch.cuda.is_available() else 0
    if device in (None, "auto", "cuda") and gpus:
        return f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % gpus}"
    known = ["cpu", *(f"cuda:{index}" for index in range(gpus))]
    if device in (None, "auto"):
        return "cpu"
    if device not in known:
        raise InputError(f"there is no device '{device}' here. Choose among: {', '.join(known)}.")
    return str(device)


@contextmanager
def exact_inference() -> Iterator[None]:
    """No gradients, and no TF32, which GPUs use for convolutions by default and which keeps only 10 bits."""
    backends: Any = torch.backends
    switches = [backends.cudnn.conv, backends.cuda.matmul, backends.mkldnn.conv, backends.mkldnn.matmul]
    before = [switch.fp32_precision for switch in switches]
    try:
        for switch in switches:
            switch.fp32_precision = "ieee"
        with torch.no_grad():
            yield
    finally:
        for switch, value in zip(switches, before, strict=True):
            switch.fp32_precision = value
