"""What `recogniser.json` says."""

from typing import Final, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ressenti.base.declarations import Declaration
from ressenti.corpora.cards import SpeechKind
from ressenti.stats.metrics import Metric
from ressenti.tasks.info import Kind

FORMAT: Final = 3
"""Version 2 records the commit of each hub model, what speech is familiar, and each training corpus.

Version 3 records the version of the features, what tells the fit's speakers and copies of its audio, and an adaptation.
It states the limits of familiar speech more simply: see `storage._migrated`.
"""
COVERAGE = 0.9
"""The share of true values that a value's interval is meant to hold."""

Reading = Literal["speech", "text", "both"]
"""What a judgement is made from."""
READS: dict[Reading, tuple[str, ...]] = {"speech": ("speech",), "text": ("text",), "both": ("speech", "text")}


class ModelRef(Declaration):
    """A frozen model that the recogniser needs and does not hold."""

    name: str
    digest: str
    settings: str = ""
    source: str | None = None
    """A hub name, a name on the board, or a baseline."""
    revision: str | None = None
    """The commit of the hub repository that the weights came from, and are loaded from again."""
    path: str | None = None
    """For a local model: the way to it from the recogniser's folder."""


class TrainingSet(Declaration):
    """What it was fitted on."""

    task: str
    target: str
    items: PositiveInt
    speakers: PositiveInt
    synthetic: bool
    credit: str = ""
    licence: str = ""


class Calibration(Declaration):
    """How the probes' outputs become probabilities, or a value and its interval."""

    weights: tuple[NonNegativeFloat, ...] = Field(min_length=1, max_length=2)
    """One per probe read, speech first."""
    margin: NonNegativeFloat = 0
    """Half the width of a value's interval."""
    tempers_familiar: bool = True
    """False where a user's labels set the confidence, so that only unfamiliar speech is tempered."""


class Check(Declaration):
    """How the same fit did on speakers who had no part in it, nor in its calibration."""

    metric: Metric
    score: float
    interval: tuple[float, float] | None
    items: PositiveInt
    speakers: PositiveInt
    confidence: float | None = None
    """The mean probability of the predicted class, which should be close to the UAR."""
    calibration_error: float | None = None
    coverage: float | None = None
    unfamiliar: float | None = None
    """The share of clips that were marked so."""


class FittedCorpus(Declaration):
    task: str
    title: str
    languages: tuple[str, ...]
    speech: SpeechKind | None
    items: PositiveInt
    speakers: PositiveInt
    credit: str = ""
    licence: str = ""
    left_out: Check | None = None
    """How the same fit did on it, with only the other corpora to learn from."""

    @property
    def attribution(self) -> str:
        return f"{self.title}: {self.credit} ({self.licence})"


class Limits(Declaration):
    """Within these limits, a clip is like one training corpus."""

    layers: tuple[NonNegativeInt, ...] = Field(min_length=1)
    mahalanobis: PositiveFloat
    """The greatest squared distance that its features on those layers may have."""
    seconds: PositiveFloat
    """The length of the longest of its usual clips."""


class Framing(Declaration):
    """What the training clips were like, so that a long recording is cut into their likeness."""

    longest: PositiveFloat = Field(le=43_200)
    """Seconds. A longer file is split."""
    before: NonNegativeFloat = Field(le=10)
    after: NonNegativeFloat = Field(le=10)
    """Seconds of quiet around the speech."""
    loudness: PositiveFloat | None = None
    """Where the clips are not speech, such as laughs or tones: the RMS level above which a sound counts."""
    fills_silence: bool = False
    """Hardly any training clip had dead silence, so that of a clip to be judged is filled with faint noise."""


class Timing(Declaration):
    """A trace probe's step, window and delay, in seconds."""

    step: float = Field(ge=1e-4)
    window: NonNegativeFloat
    delay: NonNegativeFloat
    turns: bool
    """Whether a last feature says when the rated person speaks."""


Method = Literal["original", "centred", "labels", "both", "by_speaker"]
"""How a user's recordings are used: not at all, without their labels, alone, with the original, and by speaker too."""


class Adaptation(Declaration):
    """The user's recordings that a recogniser was adapted to."""

    clips: PositiveInt
    """A long recording counts once for each of its segments."""
    labelled: NonNegativeInt
    speakers: NonNegativeInt
    """Those who are named."""
    before: tuple[float, ...]
    after: tuple[float, ...]
    """The share of the clips that are given each class, or their mean value."""
    checks: dict[Method, Check]
    """On labelled speakers who were left out in turn. Empty if they are too few."""


class Description(Declaration):
    format: Literal[1, 2, 3]
    features: PositiveInt = 1
    """The version of the features that its probes read."""
    kind: Kind
    classes: tuple[str, ...]
    span: tuple[float, float] | None
    """The lowest and highest training rating."""
    mean: float | None = None
    """The mean training rating. Formats 1 and 2 lack it."""
    origin: TrainingSet
    encoder: ModelRef
    text_encoder: ModelRef | None
    whisper: ModelRef | None
    """The model whose transcripts the text probe was fitted on, if it was not the task's own text."""
    framing: Framing
    timing: Timing | None
    mixes: dict[Reading, Calibration]
    """The calibration of each reading, under its stored name."""
    checks: dict[Reading, Check]
    corpora: tuple[FittedCorpus, ...] = ()
    limits: tuple[Limits, ...] = ()
    """One for each corpus. Empty in format 1, and for ratings over time."""
    adaptation: Adaptation | None = None
    """With it, `mixes` and `limits` are for the user's recordings. `checks` and `corpora` describe the original."""
    weights: str
    """The SHA-256 of recogniser.safetensors."""

    @property
    def outdated(self) -> bool:
        """It would tell unfamiliar speech if it were fitted again."""
        return self.kind != "continuous" and not self.limits

    @model_validator(mode="after")
    def _whole(self) -> Self:
        needed = {"speech": 1, "text": 1, "both": 2} if self.text_encoder else {"speech": 1}
        if self.kind == "continuous":
            whole = self.timing is not None and self.text_encoder is None
        else:
            whole = {reading: len(calibration.weights) for reading, calibration in self.mixes.items()} == needed
        if not whole or (self.kind == "categorical") != bool(self.classes):
            raise ValueError(f"these are not the parts of a {self.kind} recogniser: fit it again")
        return self
