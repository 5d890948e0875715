"""Whether one result, or one folder of results, is really better than another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ressenti.base.errors import InputError
from ressenti.results.consistency import TOLERANCE, label_statistics
from ressenti.results.estimates import by_unit, result_estimate, suite_estimate
from ressenti.results.finding import given_results, of_one_model
from ressenti.results.groups import ByAttribute, compare_groups
from ressenti.results.schema import Result
from ressenti.stats.jackknife import MIN_UNITS, Estimate
from ressenti.stats.metrics import SIGN, Metric
from ressenti.stats.ranks import ALPHA, fisher_test, holm_where_tested
from ressenti.stats.wording import p_value
from ressenti.tasks.suites import load_suite

CORRELATIONS = ("ccc", "pearson")
OF_CHECKPOINTS = (
    "This speaks of these two checkpoints, and not of their recipes or their data: another pretraining seed could "
    "reverse it. To compare recipes, run a pretraining study."
)


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    task: str | None
    """None for several tasks together."""
    metric: Metric | None
    """None for a suite score, and for Pearson's correlation."""
    scores: tuple[float, float]
    difference: float
    """The first's score minus the second's."""
    interval: tuple[float, float] | None
    p: float | None
    synthetic: bool = False
    p_holm: float | None = None
    """For one task among several: `p` corrected for their number."""
    z: float | None = None
    """The statistic of Fisher's test, for published figures."""
    tasks: tuple["Comparison", ...] = ()
    left_out: tuple[str, ...] = ()
    """Results that only one of two folders holds."""
    second_task: str | None = None
    """The second result's task, where that is another one with the same test items."""
    caution: str | None = None
    """What the test does not show."""
    by: ByAttribute | None = None
    """The same comparison within groups of speakers, if that was asked for."""

    @property
    def better(self) -> str | None:
        """None where the data cannot tell."""
        p = self.p if self.p_holm is None else self.p_holm
        if p is None or p >= ALPHA:
            return None
        return self.first if self.difference * SIGN[self.metric or "ccc"] > 0 else self.second

    @property
    def sentence(self) -> str:
        where = ""
        if self.second_task:
            where = " on the same test items"
        elif self.task:
            where = f" on {self.task}"
        elif self.tasks:
            where = f" over these {len(self.tasks)} tasks"
        if self.synthetic:
            where += " (synthetic)"
        if self.p is None:
            return f"The data cannot tell which is better{where}: a test needs at least {MIN_UNITS} test speakers."
        p = p_value(self.p) if self.p_holm is None else f"{p_value(self.p_holm)} after Holm's correction"
        if self.better is None:
            return f"The data cannot tell whether {self.first} or {self.second} is better{where} ({p})."
        worse = self.second if self.better == self.first else self.first
        return f"{self.better} is better than {worse}{where} ({p})."


def _same_labels(first: Result, second: Result) -> bool:
    """Whether two results on the same test items were scored against the same labels."""
    if first.labels_digest and second.labels_digest:
        return first.labels_digest == second.labels_digest
    if (first.task.digest, first.task.corpus_digest) == (second.task.digest, second.task.corpus_digest):
        return True
    # Format 1 has no such digest. It shows each speaker's class counts, or the moments of their ratings.
    a, b = (label_statistics(one, by_unit(one)[0]) for one in (first, second))
    return first.origin == second.origin and np.allclose(a, b, rtol=TOLERANCE, atol=TOLERANCE)


def _obstacle(first: Result, second: Result) -> str | None:
    """Why two results cannot be paired speaker by speaker."""
    which = " and ".join(f"{one.task.name} under {one.protocol.name}" for one in (first, second))
    if first.outdated != second.outdated:
        stale = first if first.outdated else second
        return f"{stale.model.name} on {stale.task.name} was {stale.outdated}"
    if (first.metric, first.task.classes) != (second.metric, second.task.classes):
        return f"they have different classes or metrics ({which})"
    if {unit.id for unit in first.units} != {unit.id for unit in second.units}:
        return f"they test different speakers or items ({which})"
    if not _same_labels(first, second):
        return f"their test items have different labels ({which})"
    return None


def _names(first: Result, second: Result) -> tuple[str, str]:
    """The models' names, with whatever else tells the two apart."""
    traits = [(one.protocol.name, one.precision, one.task.name) for one in (first, second)]
    differing = [index for index, (a, b) in enumerate(zip(*traits, strict=True)) if a != b]
    a, b = (
        one.model.name + (f" ({', '.join(own[index] for index in differing)})" if differing else "")
        for one, own in zip((first, second), traits, strict=True)
    )
    return (f"the first {a}", f"the second {b}") if a == b else (a, b)


def _paired(first: Result, second: Result, a: Estimate, b: Estimate, synthetic: bool) -> Comparison:
    gap = a - b
    models = (first.model, second.model)
    # Weights that did not come from the hub are somebody's own runs.
    two_runs = first.model.digest != second.model.digest and all(one.parameters and not one.source for one in models)
    found = Comparison(*_names(first, second), None, None, (a.value, b.value), gap.value, gap.interval(), gap.p())
    return replace(found, synthetic=synthetic, caution=OF_CHECKPOINTS if two_runs else None)


def _alike(second: Result, first: Result) -> Result:
    """Estimates are paired by the corpus's name, which differs between tables of the same items."""
    return second.model_copy(update={"task": first.task})


def compare_results(first: Result, second: Result) -> Comparison:
    """Test the difference between two scores, by a jackknife over their test speakers."""
    if obstacle := _obstacle(first, second):
        raise InputError(
            f"these results cannot be compared: {obstacle}. Score both on the same test set, with this release."
        )
    estimates = result_estimate(first), result_estimate(_alike(second, first))
    found = _paired(first, second, *estimates, first.task.synthetic or second.task.synthetic)
    second_task = None if second.task.name == first.task.name else second.task.name
    return replace(found, task=first.task.name, second_task=second_task, metric=first.metric)


def compare_suites(pairs: Sequence[tuple[Result, Result]]) -> Comparison:
    """Test the difference between two models' suite scores, and that on each task under Holm's correction."""
    each = [compare_results(*pair) for pair in pairs]
    if len(each) == 1:
        return each[0]
    corrected = holm_where_tested([one.p for one in each])
    each = [replace(one, p_holm=p) for one, p in zip(each, corrected, strict=True)]
    estimates = suite_estimate([a for a, _ in pairs]), suite_estimate([_alike(b, a) for a, b in pairs])
    return replace(_paired(*pairs[0], *estimates, any(one.synthetic for one in each)), tasks=tuple(each))


def _compare_pairs(pairs: Sequence[tuple[Result, Result]], by: str | None) -> Comparison:
    found = compare_suites(pairs)
    return replace(found, by=compare_groups([(a, _alike(b, a)) for a, b in pairs], by)) if by else found


def compare_published(first: float, second: float, n: int, metric: str | None) -> Comparison:
    """Compare two reported correlations by Fisher's unpaired test, which takes `n` observations to be independent."""
    if metric is None or metric.lower() not in CORRELATIONS:
        raise InputError(
            "--n applies Fisher's test, which holds only for correlations. If both figures are, add --metric ccc or "
            "--metric pearson. A UAR, an accuracy or an error cannot be tested from the figure alone, since much of "
            "its uncertainty lies between speakers: score both models with `ressenti evaluate`, and compare those."
        )
    if not (abs(first) < 1 and abs(second) < 1 and n > 3):
        raise InputError("Fisher's test takes two correlations between -1 and 1, such as 0.744, and --n above 3.")
    z, p = fisher_test(first, second, n)
    scored_by: Metric | None = "ccc" if metric.lower() == "ccc" else None
    return Comparison(f"{first:g}", f"{second:g}", None, scored_by, (first, second), first - second, None, p, z=z)


def compare(
    first: object,
    second: object,
    protocol: str | None = None,
    *,
    tasks: str | Sequence[str] = (),
    suite: str | None = None,
    by: str | None = None,
) -> Comparison:
    """Test whether one model is better than another.

    Each is a model's name, a result file, a folder of one model's results, or what `evaluate` returns. Several results
    are compared on the `tasks` or the `suite` given, or else on all the tasks that both have, under `protocol`: by
    default `linear`, or the only one shared. `by` names an attribute of the speakers, such as sex, and adds the
    comparison within each of its groups and the gaps between them.
    """
    ours, ours_is_single = given_results(first)
    theirs, theirs_is_single = given_results(second)
    first = str(first) if isinstance(first, str | Path) else "the first"
    second = str(second) if isinstance(second, str | Path) else "the second"
    ours = of_one_model(ours, first)
    theirs = of_one_model(theirs, second)
    wanted = [*([tasks] if isinstance(tasks, str) else tasks), *(load_suite(suite).tasks if suite else ())]
    if ours_is_single and theirs_is_single and not wanted:
        return _compare_pairs([(ours[0], theirs[0])], by)
    shared = sorted({one.protocol.name for one in ours} & {one.protocol.name for one in theirs})
    protocol = protocol or (shared[0] if len(shared) == 1 else "linear")
    if protocol not in shared:
        remedy = f"Choose --protocol among: {', '.join(shared)}." if shared else "Score both under one protocol."
        raise InputError(f"{first} and {second} do not both hold results under {protocol}. {remedy}")
    # Where a task was scored in both precisions, the exact one comes last and is kept.
    a, b = (
        {one.task.name: one for one in sorted(side, key=lambda one: one.precision) if one.protocol.name == protocol}
        for side in (ours, theirs)
    )
    for name, held in ((first, a), (second, b)):
        if lacking := [task for task in wanted if task not in held]:
            raise InputError(f"{name} has no result on {', '.join(lacking)} under {protocol}. Score it there first.")
    if not (common := sorted(set(wanted) or a.keys() & b.keys())):
        raise InputError(f"{first} and {second} have no task in common under {protocol}. Score both on one task.")
    left_out = () if wanted else tuple(sorted(a.keys() ^ b.keys()))
    return replace(_compare_pairs([(a[task], b[task]) for task in common], by), left_out=left_out)
