"""The code that only a GPU reaches, as far as a CPU can follow it.

torch's fake tensors have a device and a shape but no values, and refuse to mix devices as real ones do. And "cpu:0" is
a real device that Ressenti does not take for the CPU.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from ressenti.audio.decoding import RATE
from ressenti.base.errors import InputError
from ressenti.downstream.sequence import SequenceModel, pad
from ressenti.encoders import batches, loading
from ressenti.encoders.cache import features_folder
from ressenti.encoders.features import features
from ressenti.encoders.interface import EncoderInfo
from ressenti.encoders.loading import load_encoder, read_weights
from ressenti.encoders.networks import kernels
from ressenti.encoders.pooling import Frames, Moments, Steps
from ressenti.encoders.registry import known_families
from ressenti.encoders.windows import Window
from ressenti.tasks.protocols import Network
from tests.support.encoders import LARGE_STYLE, noise, save_bert, save_model, write_clip
from tests.support.whisper_encoders import save_whisper

needs_cuda_build = pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="needs a torch built with CUDA")


@needs_cuda_build
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("model", ["base", "large", "whisper", "whisper+unpadded", "w2v-bert"])
def test_no_tensor_of_a_network_or_a_pooling_is_left_on_the_cpu(tmp_path, model, dtype):
    if model.startswith("whisper"):
        save_whisper(tmp_path / "whisper", encoder_layers=1)
    elif model == "w2v-bert":
        save_bert(tmp_path / model)
    else:
        save_model(tmp_path / model, num_hidden_layers=1, **LARGE_STYLE if model == "large" else {})
    weights, encoder = read_weights(f"{tmp_path}/{model}"), load_encoder(f"{tmp_path}/{model}", device="cpu")
    waves, info = [noise(9000), noise(3000)], replace(encoder.info, step_deviation=True)
    expected = [(layers.shape, torch.float32, "cuda") for layers in encoder.encode(waves)]
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
        found = known_families()[weights.kind].forward(weights, "cuda:0", dtype)(waves)
        poolings = Moments(), Frames(), Steps(np.arange(2) / 4)
        assert all(pooling.reduce(info, Window(0, 9000, 0, None), found[0]).is_cuda for pooling in poolings)
    assert [(layers.shape, layers.dtype, layers.device.type) for layers in found] == expected


@needs_cuda_build
@pytest.mark.parametrize("network", [Network(cell="none"), Network(cell="transformer", widths=(8,))])
def test_no_tensor_of_a_head_is_left_on_the_cpu(network):
    with FakeTensorMode(), torch.device("cuda:0"):
        head = SequenceModel(5, network).requires_grad_(False)
        clips = [torch.ones(length, 5) for length in (7, 2)]
    with clips[0].fake_mode:
        assert head.summary(pad(clips)).is_cuda


@pytest.fixture
def on_another_device(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "choose_device", lambda _: "cpu:0")
    save_model(tmp_path / "model")
    clips = [write_clip(tmp_path / "clip.wav", noise(9000))]
    return lambda **options: features(load_encoder(tmp_path / "model", **options), clips, Moments())


@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_a_device_that_agrees_with_the_cpu_is_used(on_another_device, precision):
    assert on_another_device(precision=precision)[0].shape == (3, 48)


@pytest.mark.parametrize("fault", [lambda x: x.half().float(), lambda x: x * torch.nan], ids=["10 bits", "NaN"])
def test_a_device_that_disagrees_with_the_cpu_stops_the_run_before_anything_is_cached(
    on_another_device, monkeypatch, fault
):
    convolution, built = kernels.convolution, []

    def faulty(*settings):
        built.append(sound := convolution(*settings))
        return (lambda x: fault(sound(fault(x)))) if len(built) <= 6 else sound  # the device's network is built first

    monkeypatch.setattr(kernels, "convolution", faulty)
    with pytest.raises(InputError, match="other features on cpu:0 than on the CPU"):
        on_another_device()
    assert not list(features_folder().glob("*/*/*"))


def test_a_batch_is_sized_to_the_free_memory_and_to_what_torch_holds_in_reserve(monkeypatch):
    info, seconds = EncoderInfo("base", "", 13, 768, device="cuda:0"), []
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: 1e9)
    for free, reserved in [(3e9, 1e9), (0, 4e9), (80e9, 1e9)]:
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _, free=free: (free, 80e9))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _, reserved=reserved: reserved)
        seconds.append(batches.batch_samples(info) // RATE)
    assert seconds == [175, 175, 600]  # a third of 3 GB, at 37 layers of 50 frames of 768 floats for each second
