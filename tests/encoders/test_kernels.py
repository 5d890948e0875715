"""The packed networks' own operations, and Whisper's, against torch's and transformers' plain forms."""

import subprocess
import sys

import pytest
import torch
import transformers
from torch.nn import functional
from torch.testing import assert_close

from ressenti.audio.decoding import Clip, read_audio
from ressenti.audio.files import audio_files
from ressenti.encoders.loading import load_encoder
from ressenti.encoders.networks import blocks, kernels
from tests.support.encoders import LARGE_STYLE, noise, plain_layers, save_model
from tests.support.speech import tiny_whisper
from tests.support.whisper_encoders import save_whisper

LENGTHS = [400, 479, 480, 640, 16_000, 3_300, 5_121]


def unpadded_layers(encoder, wave):
    """transformers' encoder on the clip's own spectrogram, with its positional table cut to fit."""
    extractor = transformers.WhisperFeatureExtractor(feature_size=encoder.config.num_mel_bins)
    spectrogram = extractor(wave, sampling_rate=16_000, padding="longest", return_tensors="pt").input_features[0]
    frames, odd = -(-spectrogram.shape[1] // 2), spectrogram.shape[1] % 2
    short = type(encoder)(transformers.WhisperConfig(**encoder.config.to_dict() | {"max_source_positions": frames}))
    short.load_state_dict(encoder.state_dict() | {"embed_positions.weight": encoder.embed_positions.weight[:frames]})
    if odd:  # transformers insists on an even length, so a frame is added, and removed before the first convolution
        short.conv1.register_forward_pre_hook(lambda _, inputs: inputs[0][..., :-1])
    return plain_layers(short.eval(), functional.pad(spectrogram, (0, odd)))


@pytest.mark.parametrize(("taps", "stride"), [(3, 2), (2, 2), (3, 1), (5, 3)])
def test_a_convolution_of_any_length_is_torchs(taps, stride):
    torch.manual_seed(0)
    weight, bias = torch.randn(5, 4, taps), torch.randn(5)
    for frames in range(taps, 24):
        x = torch.randn(frames, 4)
        assert_close(kernels.convolution(weight, bias, stride)(x), functional.conv1d(x.T, weight, bias, stride).T)


@pytest.mark.parametrize("settings", [{}, {"num_mel_bins": 128, "activation_function": "relu"}])
@pytest.mark.parametrize("by_clip", [True, False])
def test_unpadded_whisper_gives_each_clip_what_transformers_gives_it_alone(tmp_path, monkeypatch, settings, by_clip):
    monkeypatch.setitem(blocks.ATTENDS_BY_CLIP, "cpu", by_clip)
    plain = save_whisper(tmp_path, **settings)
    waves = [noise(length, length) / 10 ** (index % 3) for index, length in enumerate(LENGTHS)]
    for wave, layers in zip(waves, load_encoder(f"{tmp_path}+unpadded").encode(waves), strict=True):
        assert_close(layers.cpu(), unpadded_layers(plain, wave), atol=1e-4, rtol=0)


def test_a_real_unpadded_whisper_on_real_speech(test_data):
    waves = [read_audio(Clip(path)) for path in audio_files(test_data / "speech/emodb")[:2]]
    plain = transformers.AutoModel.from_pretrained(tiny_whisper()).encoder
    for wave, layers in zip(waves, load_encoder(f"{tiny_whisper()}+unpadded").encode(waves), strict=True):
        assert_close(layers.cpu(), unpadded_layers(plain, wave), atol=1e-3, rtol=0)


def test_unpadded_whisper_is_padded_whisper_on_a_clip_of_30_seconds(tmp_path):
    save_whisper(tmp_path)
    padded, unpadded = (load_encoder(f"{tmp_path}{suffix}").encode([noise(480_000)]) for suffix in ("", "+unpadded"))
    assert_close(unpadded, padded)


def test_whisper_runs_without_importing_transformers(tmp_path):
    save_whisper(tmp_path)
    program = "import sys, ressenti; ressenti.load_encoder(sys.argv[1]).encode([[0.1] * 900]); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True)
    assert "torch" in ran.stdout.split()
    assert "transformers" not in ran.stdout.split()


@pytest.mark.parametrize("settings", [{}, LARGE_STYLE])
def test_the_masked_attention_of_a_gpu_gives_what_transformers_gives(tmp_path, monkeypatch, settings):
    monkeypatch.setitem(blocks.ATTENDS_BY_CLIP, "cpu", False)
    model, waves = save_model(tmp_path, normalize=False, **settings), [noise(n, n) for n in LENGTHS]
    for wave, layers in zip(waves, load_encoder(tmp_path).encode(waves), strict=True):
        assert_close(layers.cpu(), plain_layers(model, wave), atol=2e-4, rtol=0)


def test_eight_bits_round_the_wide_layers_that_are_built_meanwhile_and_no_other():
    torch.manual_seed(0)
    weight, bias = torch.randn(300, 256) * torch.rand(300, 1), torch.randn(300)
    x = torch.randn(2, 9, 256) * torch.logspace(-2, 2, 9)[:, None]
    x[0, 0] = 0
    weight[:, ::2] = 0  # or sums of neighbours would overflow on a CPU without VNNI, where teachers never round
    with kernels.in_eight_bits():
        rounded, narrow = kernels.linear(weight, bias), kernels.linear(weight[:8], None)
    exact = functional.linear(x, weight, bias)
    errors = (rounded(x) - exact).norm(dim=2) / exact.norm(dim=2)
    assert 1e-3 < errors.max() < 0.02
    assert_close(narrow(x), x @ weight[:8].T, atol=1e-3, rtol=1e-4)
    assert_close(kernels.linear(weight, bias)(x), exact, atol=1e-3, rtol=1e-4)


def test_eight_bits_spare_the_first_filters_whose_faint_outputs_the_group_norm_magnifies(tmp_path):
    """These filters are the only wide matrix of the model, as a student's filter bank is its first."""
    convolutions = {"conv_dim": [256, 16], "conv_kernel": [400, 3], "conv_stride": [160, 2]}
    model = save_model(tmp_path, normalize=False, num_feat_extract_layers=2, **convolutions)
    wave = noise(8_000)
    with kernels.in_eight_bits():
        (layers,) = load_encoder(tmp_path, device="cpu").encode([wave])
    assert_close(layers, plain_layers(model, wave), atol=2e-4, rtol=0)
