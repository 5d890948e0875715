"""A recogniser, opened: waves and texts in, judgements out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from ressenti.audio.checking import Sound
from ressenti.audio.decoding import RATE, Clip, Wave, read_audio
from ressenti.audio.utterances import split
from ressenti.base.arrays import Array, Rows
from ressenti.base.errors import InputError
from ressenti.base.progress import note, progress
from ressenti.downstream.linear_clips import ClipProbe
from ressenti.downstream.linear_traces import TraceProbe
from ressenti.encoders.features import features
from ressenti.encoders.interface import Encoder, EncoderInfo
from ressenti.encoders.loading import load_encoder
from ressenti.encoders.pooling import Moments, Steps
from ressenti.recogniser import overlap
from ressenti.recogniser.calibration import answers
from ressenti.recogniser.dead_silence import filled, has_dead_silence, trimmed
from ressenti.recogniser.description import READS, Description, Reading
from ressenti.recogniser.features import Projected, pooled_features
from ressenti.recogniser.margins import splitter, windows
from ressenti.recogniser.model_refs import encoder_ref, find_model, text_ref, whisper_ref
from ressenti.recogniser.out_of_distribution import density_shapes, is_familiar, stored_distance, window_samples
from ressenti.recogniser.speakers import speaker_offset, speaker_shapes
from ressenti.recogniser.storage import SHIPPED, WEIGHTS, read_recogniser
from ressenti.results import schema
from ressenti.text.encoders.interface import TextEncoder
from ressenti.text.encoders.loading import load_text_encoder
from ressenti.text.whisper import Whisper

Judgement = dict[str, object]
"""`familiar`, with `label` and `probabilities`; or `value` and `interval`; or `value` and `trace`."""


def text_vector(text_encoder: TextEncoder, text: str) -> Rows:
    return np.asarray(text_encoder.tokens(text).mean(axis=0, dtype=np.float64), np.float32)


@dataclass(frozen=True, eq=False)
class Windows:
    """One clip's features."""

    moments: Rows  # windows x layers x features
    shares: Array
    """Each window's share of the clip's speech."""
    seconds: float


@dataclass(frozen=True, eq=False)
class SpeechOutputs:
    """What the speech probe makes of one clip, before calibration."""

    outputs: Array
    distance: float | None
    """How far out of distribution it is. None where the recogniser cannot tell."""

    @property
    def familiar(self) -> bool | None:
        return None if self.distance is None else bool(is_familiar(self.distance))


@dataclass(frozen=True, eq=False)
class Recogniser:
    folder: Path
    description: Description
    arrays: dict[str, Array]
    encoder: Encoder
    text_encoder: TextEncoder | None

    def outputs(self, probe: str, rows: Rows) -> Array:
        return ClipProbe(self.arrays[f"{probe}.weights"], self.arrays[f"{probe}.biases"]).predict(rows)

    def has_speech(self, wave: Wave) -> bool:
        """Whether there is anything to judge: speech, or a loud enough sound if the training clips were not speech."""
        return bool(splitter(self.description.framing).feed(wave, last=True))

    @property
    def window(self) -> int:
        """Samples. A longer clip is judged in windows."""
        return window_samples(self.description.limits)

    def _filled(self, wave: Wave) -> Wave:
        return filled(wave) if self.description.framing.fills_silence else wave

    def _is_judged_as_it_is(self, clip: Clip, sound: Sound) -> bool:
        if sound.samples > self.window:
            return False
        return not (self.description.framing.fills_silence and has_dead_silence(read_audio(clip)))

    def encode(self, wave: Wave) -> Windows:
        """Return one utterance's features."""
        framing = self.description.framing
        if framing.fills_silence:
            wave = trimmed(wave, framing.before, framing.after)
        parts, shares = windows(wave, self.window, framing)
        moments = np.array([pooled_features(self.encoder, self._filled(part), Moments()) for part in parts])
        return Windows(moments, shares, len(wave) / RATE)

    def encode_clips(self, clips: Sequence[Clip], sounds: Sequence[Sound]) -> Iterator[Windows]:
        """Yield each clip's features as `encode` gives them. Those that it would not alter go through the cache."""
        whole = list(map(self._is_judged_as_it_is, clips, sounds))
        cached = iter(features(self.encoder, list(compress(clips, whole)), Moments(), list(compress(sounds, whole))))
        with progress("judging clips", len(clips), "clips") as bar:
            for clip, sound, is_whole in zip(clips, sounds, whole, strict=True):
                if is_whole:
                    yield Windows(next(cached)[None], np.ones(1), sound.seconds)
                else:
                    yield self.encode(read_audio(clip))
                bar.update()

    def distance(self, clip: Windows) -> float | None:
        """Return how far out of distribution a clip is, or None if the recogniser cannot tell."""
        limits = self.description.limits
        return stored_distance(limits, self.arrays, clip.moments, clip.shares, clip.seconds) if limits else None

    def probe(self, clip: Wave | Windows, person: str = "") -> SpeechOutputs:
        """Return what `decide` takes for one utterance. It is centred on a `person` whom it was adapted to."""
        if not isinstance(clip, Windows):
            clip = self.encode(clip)
        outputs = clip.shares @ np.array([self.outputs("speech", window) for window in clip.moments])
        return SpeechOutputs(outputs - speaker_offset(self.arrays, person), self.distance(clip))

    def answer(self, speech: SpeechOutputs | None = None, text: str | None = None) -> Array:
        """Each class's probability, or the value and its interval's two ends."""
        outputs = {} if speech is None else {"speech": speech.outputs}
        if self.text_encoder and text and text.strip():
            outputs["text"] = self.outputs("text", text_vector(self.text_encoder, text)[None])
        if not outputs:
            advice = f"{self.folder} reads no text. Fit a recogniser with --text-model for that."
            raise InputError("the text is empty." if self.text_encoder else advice)
        reading: Reading = next(name for name, read in READS.items() if read == tuple(outputs))
        distance = speech.distance if speech and speech.distance else 0
        stacked = np.array(list(outputs.values()))[:, None]
        return np.asarray(answers(self.description.mixes[reading], stacked, distance, self.description.span)[0])

    def decide(self, speech: SpeechOutputs | None = None, text: str | None = None) -> Judgement:
        """From speech, from text, or from both. A recogniser that reads no text ignores one that comes with speech."""
        found = self.answer(speech, text)
        familiar = {"familiar": speech.familiar if speech else None}
        if self.description.classes:
            return self.class_judgement(found) | familiar
        return {"value": float(found[0]), "interval": found[1:].tolist()} | familiar

    def class_judgement(self, probabilities: Array) -> Judgement:
        classes = self.description.classes
        named = dict(zip(classes, probabilities.tolist(), strict=True))
        return {"label": classes[int(probabilities.argmax())], "probabilities": named}

    def trace(self, wave: Wave, delayed: bool = True) -> Judgement:
        """A rating at the training labels' rate. It lags the speech as the raters did, unless `delayed` is false."""
        timing = self.description.timing
        arrays = self.arrays
        encoder = self.encoder
        assert timing is not None
        times = np.round(np.arange(0, len(wave) / RATE - 1e-9, timing.step), 6)
        weights = arrays["speech.weights"]
        if not encoder.info.step_deviation:
            own, rest = np.split(weights, [encoder.info.width], axis=1)
            encoder = Projected(encoder, torch.tensor(own[..., None]))
            weights = np.hstack([np.ones((len(own), 1)), rest])
        steps = pooled_features(encoder, self._filled(wave), Steps(times))
        if timing.turns:
            # Nobody says who is rated here, so any voice is taken for theirs.
            speaking = np.zeros((len(steps), len(times), 1), np.float32)
            for segment in split(wave, self.description.framing.longest):
                speaking[:, slice(*np.searchsorted(times, segment.seconds))] = 1
            steps = np.concatenate([steps, speaking], axis=2)
        scaling = arrays["speech.gains"], arrays["speech.offsets"]
        probe = TraceProbe(weights, arrays["speech.biases"], timing.window, timing.delay if delayed else 0, *scaling)
        values = probe.predict(steps, times)
        return {
            "value": float(values.mean()),
            "trace": {"time": times.tolist(), "value": values.tolist()},
            "familiar": None,
        }

    def whisper(self, given: str | Path | None, default: str, device: str | None) -> Whisper:
        """The one asked for; or else the one that it was fitted with; or else `default`."""
        if given or (part := self.description.whisper) is None:
            return Whisper(given or default, device)
        return find_model(part, self.folder, None, "--whisper", partial(Whisper, device=device), whisper_ref)


def _shapes(
    description: Description, info: EncoderInfo, text_encoder: TextEncoder | None
) -> dict[str, tuple[int, ...]]:
    if timing := description.timing:
        scaling = {"speech.gains": (info.layers + 1,), "speech.offsets": (info.layers + 1,)}
        width = 2 * info.width if info.step_deviation else info.width
        if timing.turns:
            width += 1
        return {"speech.weights": (info.layers, width), "speech.biases": (info.layers,)} | scaling
    outputs = len(description.classes) or 1
    text = {"text.weights": (1, text_encoder.info.width, outputs), "text.biases": (1, outputs)} if text_encoder else {}
    speech = {"speech.weights": (info.layers, 2 * info.width, outputs), "speech.biases": (info.layers, outputs)}
    if description.adaptation:
        speech |= speaker_shapes(description.adaptation.speakers, outputs)
    if not (limits := description.limits) or max(max(own.layers) for own in limits) >= info.layers:
        return speech | text
    return speech | text | density_shapes(limits, 2 * info.width)


def load_recogniser(
    folder: str | Path | None = None,
    *,
    model: str | Path | Encoder | None = None,
    text_model: str | Path | None = None,
    device: str | None = None,
) -> Recogniser:
    """Open a recogniser, by default the one that ships with Ressenti.

    `model` and `text_model` say where its encoders are, if they have moved. Any other weights are refused.
    """
    if folder is None:
        note("Using the shipped recogniser, which learnt from EmoDB and CREMA-D.")
    folder = SHIPPED if folder is None else Path(folder).expanduser()
    description, arrays = read_recogniser(folder)
    if description.features != schema.FEATURES:
        remedy = "Fit it again." if description.features < schema.FEATURES else "Upgrade Ressenti, or fit it again."
        raise InputError(
            f"{folder} was fitted on version {description.features} of the features, and this Ressenti computes "
            f"version {schema.FEATURES}, on which its answers would be wrong. {remedy}"
        )
    if text_model and not description.text_encoder:
        raise InputError(f"{folder} reads no text. Drop --text-model, or give it to `ressenti fit`.")
    load = partial(load_encoder, device=device)
    text_encoder = None
    encoder = find_model(description.encoder, folder, model, "--model", load, encoder_ref)
    if part := description.text_encoder:
        load_text = partial(load_text_encoder, device=device)
        describe = partial(text_ref, with_settings=bool(part.settings))  # releases up to 0.2.0 recorded none
        text_encoder = find_model(part, folder, text_model, "--text-model", load_text, describe)
    shapes = {name: array.shape for name, array in arrays.items() if not name.startswith(overlap.PREFIX)}
    if shapes != _shapes(description, encoder.info, text_encoder):
        raise InputError(f"{folder / WEIGHTS} does not fit its description. Fit the recogniser again.")
    if description.outdated:
        note(f"warning: {folder} cannot tell unfamiliar speech, and is too confident on it. Fit it again.")
    return Recogniser(folder, description, arrays, encoder, text_encoder)
