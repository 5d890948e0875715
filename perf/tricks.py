"""What each of our tricks for speed gains over the plain way, as a ratio of CPU time on one thread.

    python perf/tricks.py [--json]

It needs EmoDB. oneDNN is timed only where it is used. To time it on an Intel processor as it runs on AMD's, where MKL
leaves AVX-512 unused, set MKL_ENABLE_INSTRUCTIONS=AVX2 and give --as-amd.
"""

import os
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from harness import Work, argument_parser, clock, interleaved, show
from pretrainers import SMALLER, Ours, settings_of, write_speech
from torch import Tensor, nn
from torch.nn import functional

from ressenti.audio.decoding import RATE, Wave, read_audio
from ressenti.corpora.index import load_corpus
from ressenti.downstream.gru_cpu import run_gru
from ressenti.encoders.loading import load_encoder
from ressenti.encoders.networks import kernels

MODEL = "facebook/wav2vec2-base-960h"
SECONDS = 15
ROUNDS = 3


def long_convolution_without_fft(weight: Tensor, groups: int) -> kernels.Operation:
    """What `kernels.long_convolution` computes, by torch's own convolution, with channels last."""
    image = weight[:, :, None].contiguous(memory_format=torch.channels_last)
    convolve = partial(functional.conv2d, weight=image, padding=(0, weight.shape[2] // 2), groups=groups)
    return lambda x: convolve(x[None, None].permute(0, 3, 1, 2))[0, :, 0].T[: len(x)]


def encoding(waves: Sequence[Wave], change: AbstractContextManager[object]) -> Work:
    """Return a pass over the waves, by a network that was built under this change."""
    with change:
        encoder = load_encoder(MODEL, device="cpu")
        encoder.encode(waves[:1])
    return partial(encoder.encode, waves)


def gain(ours: Work, plain: Work) -> float:
    best = interleaved({"ours": ours, "plain": plain}, ROUNDS)
    return best["plain"].cpu / best["ours"].cpu


def gru_gain() -> float:
    """For the forward and backward pass of `gru-64` on a batch of 3 s clips."""
    layer = nn.GRU(768, 64, batch_first=True)
    frames = torch.randn(32, 150, 768)
    return gain(lambda: run_gru(layer, frames, None)[0].sum().backward(), lambda: layer(frames)[0].sum().backward())


def reuse_gain() -> float:
    """For an update of `base` on two clips of 5 s."""
    changes = SMALLER["base"]
    settings = settings_of("base", None, changes)
    with tempfile.TemporaryDirectory() as scratch:
        samples = settings["task"]["max_sample_size"]
        speech = write_speech(load_corpus("emodb").index.root, Path(scratch, "speech"), samples, SECONDS)
        trainer = Ours("base", speech, "float32", changes=[*changes, "model.encoder_layerdrop=0"])
        draws = speech.draws(3, settings["dataset"]["max_tokens"])

        def later_updates() -> float:
            times = [clock() for _ in trainer.train(draws)]
            return times[-1].since(times[0]).cpu

        with patch.dict(os.environ, MALLOC_PERTURB_="0"):  # any such variable leaves the allocator alone
            plain = later_updates()
        return plain / later_updates()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--as-amd", action="store_true")
    asked = parser.parse_args()
    torch.set_num_threads(1)
    waves = [read_audio(item.clip) for item in load_corpus("emodb").items[::20]]
    figures = {"the GRU's own passes": gru_gain()}
    with patch.object(kernels, "_is_intel", lambda: False) if asked.as_amd else nullcontext():
        for seconds in (1, 2.5):
            clips = [wave[: round(seconds * RATE)] for wave in waves[: round(SECONDS / seconds)]]
            ours = encoding(clips, nullcontext())
            direct = encoding(clips, patch.object(kernels, "long_convolution", long_convolution_without_fft))
            figures[f"the FFT, on clips of up to {seconds} s"] = gain(ours, direct)
        without_winograd = patch.object(kernels, "winograd", partial(kernels.direct_convolution, stride=2))
        figures["Winograd's convolution"] = gain(ours, encoding(clips, without_winograd))
        if kernels.prefers_onednn(torch.zeros(1)):
            figures["oneDNN"] = gain(ours, encoding(clips, patch.object(kernels, "prefers_onednn", lambda _: False)))
    figures["reusing freed memory"] = reuse_gain()
    show(figures, asked.json)


if __name__ == "__main__":
    main()
