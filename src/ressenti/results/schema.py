"""The result file: one model on one task under one protocol."""

from collections.abc import Sequence, Sized
from importlib.metadata import version
from typing import Annotated, Final, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    Tag,
    model_validator,
)

from ressenti.base.declarations import Declaration
from ressenti.results.sparse import SparseCounts
from ressenti.stats.metrics import Metric, width
from ressenti.tasks.info import DRAWS, METRICS, ProtocolInfo, TaskInfo

FORMAT: Final = 3
FEATURES = 1
"""The version of features. Raise it when the same weights, settings and input would give other features.

It is part of every key of the feature cache, and results and recognisers carry it. What carries none has version 1.
"""
SCORING = "1"
"""The version of scoring. Raise it when the same features would give other statistics: results are then redone."""
INTERVALS = "4"
"""The version of the intervals' method. Raise it when that changes: stored intervals are then computed on reading."""

_Number = Annotated[float, Field(ge=-1e100, le=1e100)]
_UnitStatistics = Annotated[
    Annotated[list[_Number], Tag("list")] | Annotated[SparseCounts, Tag("sparse")],
    Discriminator(lambda unit: "sparse" if isinstance(unit, dict | SparseCounts) else "list"),
]
Statistics = list[list[_UnitStatistics]]


class ModelInfo(Declaration):
    name: str = Field(min_length=1)
    source: str | None
    """The hub name or baseline that loads this model. Null for local files, whose paths stay private."""
    digest: str
    """Of the encoder's weights alone: the same for a checkpoint and its export."""
    settings: str
    """A digest of all else that shapes its features: architecture and input normalisation."""
    parameters: NonNegativeInt
    layers: PositiveInt
    width: PositiveInt
    gflop: NonNegativeFloat | None
    """Arithmetic needed to encode a 10 s clip."""
    revision: str | None = None
    """The commit of the hub repository that the weights came from."""


class Cost(Declaration):
    device: str
    audio_seconds: NonNegativeFloat
    encode_seconds: NonNegativeFloat
    """Spent in this run: near zero when the features came from the cache."""
    fit_seconds: NonNegativeFloat


class Unit(Declaration):
    """A test speaker, or a fixed group of speakers who each have very few items."""

    id: str
    """A pseudonym, the same in every result on these items."""
    attributes: dict[str, str]
    """The group of all its speakers, under each attribute such as sex."""
    items: PositiveInt

    @property
    def sex(self) -> str | None:
        return self.attributes.get("sex")

    def __hash__(self) -> int:
        return hash(self.id)


class Listeners(Declaration):
    """The raters' own answers on the test items, as units x the metric's statistics. They owe nothing to the model."""

    credit: str
    single: list[list[_Number]]
    """Each answer against the task's label or, where the answers give that, against the other raters'."""
    plurality: list[list[_Number]] | None
    """The class with the most votes against the task's label. A tie is split."""


class Result(Declaration):
    format: Literal[3]
    score: float
    """A fraction for UAR, not a percentage. The mean over seeds or draws."""
    interval: tuple[float, float] | None
    """95%, over test speakers and any seeds or draws. Null with fewer than five."""
    metric: Metric
    items: PositiveInt
    """Clips or recordings tested."""
    model: ModelInfo
    task: TaskInfo
    protocol: ProtocolInfo
    audio_digest: str | None = None
    """Of the decoded audio, which the corpus digest leaves out. It differs between copies at different rates."""
    labels_digest: str | None = None
    """Of the tested items' ids, speakers and labels. Results that share it can be compared, whatever their tasks."""
    cross_validated: bool
    """Each test speaker also trained the probes that tested the others, which widens intervals."""
    origin: float = 0
    """Taken from ratings and predictions before CCC's statistics were summed. It is 0 unless ratings are far from 0."""
    precision: Literal["float32", "bf16"]
    versions: dict[str, str]
    cost: Cost
    choices: tuple[dict[str, JsonValue], ...]
    """What was chosen on held-out training speakers, per fold or seed: penalties, delay, epoch."""
    units: tuple[Unit, ...]
    statistics: Statistics
    """Seeds or draws (one row where nothing is random) x units x the metric's sufficient statistics."""
    layer_statistics: Statistics
    """Layers x units x the metric's sufficient statistics. Empty where the protocol reads one layer."""
    listeners: Listeners | None = None

    @property
    def repeats(self) -> list[str]:
        """The name of each repeat of the fit, such as "seed 0" or "draw 0". Empty where nothing is random."""
        if self.task.shots:
            return [f"draw {draw}" for draw in range(DRAWS)]
        return [f"seed {seed}" for seed in self.protocol.seeds]

    @property
    def outdated(self) -> str | None:
        """How its features or its scoring differ from this release's, if they do. An absent version is 1."""
        for part, current in _defining_versions().items():
            if (own := self.versions.get(part, "1")) != current:
                return f"made with version {own} of {part}, where this Ressenti has {current}"
        return None

    @model_validator(mode="after")
    def _well_shaped(self) -> Self:
        if self.metric not in METRICS[self.task.kind]:
            raise ValueError(f"a {self.task.kind} task is not scored by {self.metric}")
        if self.metric == "uar" and len(self.task.classes) < 2:
            raise ValueError("task.classes must name at least two classes")
        if not self.units or len({unit.id for unit in self.units}) != len(self.units):
            raise ValueError("units must list each test speaker once")
        if len(self.statistics) != (rows := max(1, len(self.repeats))):
            raise ValueError(f"statistics has {len(self.statistics)} rows, where its seeds or draws call for {rows}")
        if len(self.layer_statistics) not in (0, self.model.layers):
            raise ValueError(f"layer_statistics has {len(self.layer_statistics)} rows for {self.model.layers} layers")
        size = width(self.metric, len(self.task.classes))
        tables: dict[str, Sequence[Sequence[Sized]]] = {
            "statistics": self.statistics,
            "layer_statistics": self.layer_statistics,
        }
        if self.listeners:
            tables["listeners"] = [self.listeners.single, self.listeners.plurality or self.listeners.single]
        for key, table in tables.items():
            if any(len(row) != len(self.units) or any(len(unit) != size for unit in row) for row in table):
                raise ValueError(f"{key} must hold {size} numbers for each of the {len(self.units)} units")
        return self


def _defining_versions() -> dict[str, str]:
    """The versions that results must share to be compared."""
    return {"features": str(FEATURES), "scoring": SCORING}


def current_versions() -> dict[str, str]:
    """Return the versions of features, of scoring, of intervals and of the packages that compute a score."""
    packages = {name: version(name) for name in ("ressenti", "torch", "transformers", "numpy", "scipy")}
    return _defining_versions() | {"intervals": INTERVALS} | packages
