"""Choosing a device, with torch's answers about GPUs replaced by those that it gives on such machines."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch

from ressenti.base.errors import InputError
from ressenti.models import devices, gpus
from ressenti.models.devices import choose_device, exact_float32
from tests.support.encoders import Sampler, encode_recording, noise

V100, K80, A100 = ("Tesla V100", (7, 0)), ("Tesla K80", (3, 7)), ("NVIDIA A100", (8, 0))
FUTURE = ("NVIDIA B200", (10, 0))


@pytest.fixture
def machine(monkeypatch):
    """Pretend to have these GPUs and a torch with kernels for the A100 alone, or a driver that fails in these words."""

    def forget():
        for remembered in (gpus.gpu_problem, gpus.driver_problem, devices._note_once):
            remembered.cache_clear()

    def pretend(*cards, driver=None):
        def run(index):
            if cards[index] != A100:
                raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for")

        def init():
            raise RuntimeError(driver or "Found no NVIDIA driver on your system.")

        forget()
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch.cuda, "init", init)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cards))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: cards[index][0])
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda index: cards[index][1])
        monkeypatch.setattr(gpus, "_run_a_kernel", run)

    yield pretend
    forget()


def too_old(version):
    return f"The NVIDIA driver on your system is too old (found version {version}). Please update your GPU driver"


@pytest.mark.parametrize(
    ("cards", "driver", "said"),
    [
        ([V100], None, r"Tesla V100.*no kernels .* 7\.0\. .*pip install .*torch==.*torchaudio==.*/cu126$"),
        ([FUTURE], None, r"no kernels .* 10\.0\. .*/cu130$"),
        ([K80], None, r"3\.7, and no other build has\.$"),
        ([], too_old(12040), r"driver supports CUDA 12\.4, and this torch needs CUDA 13\. .* 580 .*/cu126"),
        ([], too_old(11040), r"driver supports CUDA 11\.4.* 580 or later\.(\n|$)"),
        ([], "CUDA unknown error - this may be due to", r"CUDA does not start \(CUDA unknown error"),
    ],
)
def test_a_gpu_that_cannot_run_is_never_chosen_and_its_remedy_is_given(machine, cli, capsys, cards, driver, said):
    machine(*cards, driver=driver)
    assert [choose_device(), choose_device("auto")] == ["cpu", "cpu"]
    (told,) = capsys.readouterr().err.splitlines()
    for asked in ("cuda:0", "cuda"):
        with pytest.raises(InputError, match=said) as refused:
            choose_device(asked)
    cause = told.removeprefix("Using the CPU, because ")
    assert cause in str(refused.value)
    assert cause in cli("doctor").out


@pytest.mark.parametrize(
    ("card", "installed", "advised"),
    [
        (V100, "2.9.1", "torch==2.9.1 torchaudio==2.9.1"),
        (V100, "2.15.0+cu132", "torch==2.14.1 torchaudio==2.11.1"),
        (FUTURE, "2.15.0+cu132", "torch==2.15.0 torchaudio==2.15.0"),
    ],
)
def test_the_advice_names_no_build_for_cuda_12_after_the_last_one(machine, monkeypatch, card, installed, advised):
    machine(card)
    monkeypatch.setattr(gpus.metadata, "version", lambda name: installed)
    assert advised in gpus.gpu_problem(0)


def test_processes_that_share_a_gpu_are_refused_once_and_before_any_work(tmp_path):
    """Two real processes meet over gloo, and each says that it has the same GPU."""
    script = tmp_path / "join.py"
    script.write_text(
        "import torch\n"
        "from ressenti.pretrain.train import processes\n"
        "processes.gpu_identity = lambda device: 'GPU-1'\n"
        "with processes.process_group(torch.device('cpu')):\n"
        "    print('training')\n"
    )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    start = partial(
        subprocess.Popen, [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    started = [start(env=os.environ | meeting | {"RANK": rank}) for rank in "01"]
    said = "".join(process.communicate(timeout=300)[0] for process in started)
    assert said.count("2 processes were started on 1 GPU(s)") == 1
    assert "training" not in said
    gpus.require_one_gpu_each(["GPU-1", "GPU-2"])
    gpus.require_one_gpu_each([None, None])


def test_a_machine_without_a_gpu_is_told_nothing(machine, capsys):
    machine()
    assert (choose_device(), capsys.readouterr().err) == ("cpu", "")
    with pytest.raises(InputError, match="no GPU was found"):
        choose_device("cuda")


def test_each_rank_takes_its_own_gpu_or_the_next_that_runs(machine, monkeypatch):
    machine(V100, A100, A100)
    chosen = []
    for rank in range(3):
        monkeypatch.setenv("LOCAL_RANK", str(rank))
        chosen.append(choose_device())
    assert chosen == ["cuda:1", "cuda:1", "cuda:2"]
    with pytest.raises(InputError, match="cpu, cuda:0, cuda:1, cuda:2"):
        choose_device("cuda:3")


def switches():
    of = torch.backends
    return of.cudnn.conv.fp32_precision, of.cuda.matmul.fp32_precision, of.cudnn.allow_tf32, of.cuda.matmul.allow_tf32


def test_a_users_encoder_runs_in_exact_float32_whatever_the_caller_has_set():
    seen = []

    class Watches(Sampler):
        def encode(self, waves):
            seen.append((switches(), (torch.eye(2) @ torch.eye(2)).dtype))
            return super().encode(waves)

    torch.set_float32_matmul_precision("high")
    try:
        with torch.autocast("cpu"):
            encode_recording(Watches(), noise(900))
        assert switches() == ("tf32", "tf32", True, True)
    finally:
        torch.set_float32_matmul_precision("highest")
    assert seen == [(("ieee", "ieee", False, False), torch.float32)]


def test_no_encoder_runs_with_cudnns_attention():
    seen = []

    class Watches(Sampler):
        def encode(self, waves):
            seen.append(torch.backends.cuda.cudnn_sdp_enabled())
            return super().encode(waves)

    encode_recording(Watches(), noise(900))
    assert (seen, torch.backends.cuda.cudnn_sdp_enabled()) == ([False], True)


def test_float32_stays_exact_until_the_last_thread_has_finished():
    before, entered, left = switches(), threading.Event(), threading.Event()

    def second():
        with exact_float32():
            entered.set()
            left.wait()
            return switches()

    with ThreadPoolExecutor(1) as pool:
        with exact_float32():
            found = pool.submit(second)
            entered.wait()
        left.set()
    assert (found.result(), switches()) == (("ieee", "ieee", False, False), before)


def test_bfloat16_is_not_chosen_where_onednn_would_emulate_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    for allowed in (False, True):
        monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda allowed=allowed: allowed)
        assert devices.has_bfloat16(torch.device("cpu")) is allowed
