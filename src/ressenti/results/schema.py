"""The result file: one model on one task under one protocol."""

from typing import Literal

from pydantic import JsonValue

from ressenti.base.declarations import Declaration
from ressenti.corpora.items import Sex
from ressenti.results.metrics import Metric

Kind = Literal["categorical", "value", "continuous"]


class ModelInfo(Declaration):
    name: str
    source: str | None
    """The hub name or baseline that loads this model. Null for local files, whose paths stay private."""
    digest: str
    """Of the encoder's weights alone: the same for a checkpoint and its export."""
    settings: str
    """A digest of all else that shapes its features: architecture and input normalisation."""
    parameters: int
    layers: int
    width: int
    gflop: float | None
    """Arithmetic needed to encode a 10 s clip."""


class TaskInfo(Declaration):
    name: str
    digest: str
    kind: Kind
    classes: tuple[str, ...]
    """The order of the confusion counts. Empty unless the task is categorical."""
    corpus: str
    corpus_digest: str
    synthetic: bool
    """The speech or its labels were generated or derived."""
    private: bool
    """The task or its corpus is the user's own, not one that Ressenti publishes."""


class ProtocolInfo(Declaration):
    name: str
    digest: str
    seeds: tuple[int, ...]
    """Empty where nothing is random."""


class Cost(Declaration):
    device: str
    audio_seconds: float
    encode_seconds: float
    """Spent in this run: near zero when the features came from the cache."""
    fit_seconds: float


class Unit(Declaration):
    """A test speaker, or a fixed group of speakers who each have very few items."""

    id: str
    sex: Sex | None
    items: int


class Result(Declaration):
    format: Literal[1]
    score: float
    interval: tuple[float, float] | None
    metric: Metric
    items: int
    """Clips or recordings tested."""
    model: ModelInfo
    task: TaskInfo
    protocol: ProtocolInfo
    precision: Literal["float32", "bf16"]
    versions: dict[str, str]
    cost: Cost
    choices: tuple[dict[str, JsonValue], ...]
    """What was chosen on held-out training speakers, per fold or seed: penalties, delay, epoch."""
    units: tuple[Unit, ...]
    statistics: list[list[list[float]]]
    """Seeds (one row where nothing is random) x units x the metric's sufficient statistics."""
    layer_statistics: list[list[list[float]]]
    """Layers x units x the metric's sufficient statistics. Empty where the protocol reads one layer."""
