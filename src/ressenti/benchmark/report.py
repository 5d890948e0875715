"""What `evaluate` prints."""

from collections.abc import Mapping, Sequence

from ressenti.base.text import columns
from ressenti.benchmark.evaluation import Evaluation
from ressenti.results.estimates import other_scores, suite_estimate, transfer_correlation
from ressenti.results.listeners import WHY_A_PROBE_CAN_WIN, listeners_scores, listeners_sentences
from ressenti.results.schema import Result
from ressenti.stats.jackknife import MIN_UNITS, bounded_interval, row_scores
from ressenti.stats.metrics import CLASS_MEASURES
from ressenti.stats.wording import lower_is_better, metric_name, percent, score_text, span
from ressenti.tasks.cautions import caution_line
from ressenti.tasks.suites import load_suite


def _named(scores: Mapping[str, tuple[float, object]]) -> dict[str, object]:
    return {name: {"score": score, "interval": interval} for name, (score, interval) in scores.items()}


def summary(evaluation: Evaluation) -> dict[str, object]:
    """Return what `--json` prints of one evaluation."""
    result = evaluation.result
    fields: dict[str, object] = {
        "model": result.model.name,
        "task": result.task.name,
        "protocol": result.protocol.name,
        "metric": result.metric,
        "score": result.score,
        "interval": result.interval,
        "items": result.items,
        "file": str(evaluation.file),
        "layer_scores": row_scores(result.metric, result.layer_statistics),
        "seed_scores": row_scores(result.metric, result.statistics) if result.repeats else [],
        "choices": result.choices,
        "precision": result.precision,
        "synthetic": result.task.synthetic,
        "reused": evaluation.reused,
        "cautions": list(evaluation.cautions),
        "left_out": evaluation.left_out,
        "correlation": transfer_correlation(result),
        "other_scores": _named(other_scores(result)),
        "listeners": _named(listeners_scores(result)),
    }
    if evaluation.updates is not None:
        fields["updates"] = evaluation.updates
        fields["chosen"] = str(evaluation.chosen) if evaluation.chosen else None
    return fields


def _marks(evaluations: Sequence[Evaluation]) -> list[str]:
    """What must be known of a score that comes from these."""
    marks = {
        "chosen": any(one.chosen for one in evaluations),
        "see the caution below": any(one.cautions for one in evaluations),
        "synthetic": any(one.result.task.synthetic for one in evaluations),
    }
    return [mark for mark, applies in marks.items() if applies]


def _remarks(evaluation: Evaluation) -> str:
    result = evaluation.result
    remarks = _marks([evaluation])
    if lower_is_better(result.metric):
        remarks.append("lower is better")
    if len(scores := row_scores(result.metric, result.statistics)) > 1:
        repeats = "draws" if result.task.shots else "seeds"
        remarks.append(f"{len(scores)} {repeats}: {span(result.metric, (min(scores), max(scores)))}")
    if (pearson := transfer_correlation(result)) is not None:
        remarks.append(f"correlation {pearson:.3f}")
    if delays := sorted({float(str(choice["delay"])) for choice in result.choices if "delay" in choice}):
        remarks.append(f"delay {delays[0]:g} to {delays[-1]:g} s" if len(delays) > 1 else f"delay {delays[0]:g} s")
    if result.precision != "float32":
        remarks.append(f"{result.precision}: not ranked")
    return ", ".join(remarks)


def _beside_uar(result: Result) -> list[str]:
    """Each score with the longer side of its interval."""
    cells = dict.fromkeys(CLASS_MEASURES, "")
    for name, (score, interval) in other_scores(result).items():
        margin = f" ±{percent(max(score - interval[0], interval[1] - score))}" if interval else ""
        cells[name] = percent(score) + margin
    return list(cells.values())


def _suite_rows(suite: str, evaluations: Sequence[Evaluation]) -> tuple[list[list[str]], list[str]]:
    """A row per model, best first; or a line that says why there is none."""
    declared = load_suite(suite)
    by_model: dict[str, list[Evaluation]] = {}
    for one in evaluations:
        if one.result.task.name in declared.tasks:
            by_model.setdefault(one.result.model.name, []).append(one)
    if missing := [task for task in declared.tasks if all(one.result.task.name != task for one in evaluations)]:
        return [], [f"Suite {declared.name} has no score without {', '.join(missing)}."]
    rows = []
    estimates = {model: suite_estimate([one.result for one in own]) for model, own in by_model.items()}
    for model, found in sorted(estimates.items(), key=lambda pair: -pair[1].value):
        scores = [metric_name(None), score_text(None, found.value), span(None, bounded_interval(found, None))]
        rows.append([model, f"suite {declared.name}", *scores, "", "", "", ", ".join(_marks(by_model[model]))])
    return rows, ["A suite score runs from 0, chance, to 100."]


def report(evaluations: Sequence[Evaluation], suites: Sequence[str]) -> str:
    results = [evaluation.result for evaluation in evaluations]
    tasks = list(dict.fromkeys(result.task.name for result in results))
    rows = [["model", "task", "metric", "score", "95% interval", "items", *CLASS_MEASURES, ""]]
    for evaluation in sorted(evaluations, key=lambda one: tasks.index(one.result.task.name)):
        result = evaluation.result
        scores = [
            metric_name(result.metric),
            score_text(result.metric, result.score),
            span(result.metric, result.interval),
        ]
        beside = [f"{result.items:,}", *_beside_uar(result), _remarks(evaluation)]
        rows.append([result.model.name, result.task.name, *scores, *beside])
    by_suite = [_suite_rows(suite, evaluations) for suite in dict.fromkeys(suites)]
    rows += [row for suite_rows, _ in by_suite for row in suite_rows]
    if all(result.metric != "uar" for result in results):
        rows = [[*row[: -1 - len(CLASS_MEASURES)], row[-1]] for row in rows]
    notes = list(dict.fromkeys(line for _, lines in by_suite for line in lines))
    cautions = dict.fromkeys(caution_line(one.result.task.name, text) for one in evaluations for text in one.cautions)
    notes += dict.fromkeys(
        f"Left out of {one.result.task.name}: {one.left_out}." for one in evaluations if one.left_out
    )
    if references := listeners_sentences(results):
        notes += [*references, WHY_A_PROBE_CAN_WIN]
    if chosen := next((one.chosen for one in evaluations if one.chosen), None):
        notes.append(f"The chosen checkpoint is {chosen}.")
    if any(result.interval is None for result in results):
        notes.append(f"An interval needs at least {MIN_UNITS} test speakers.")
    if reused := sum(evaluation.reused for evaluation in evaluations):
        notes.append(f"{reused} of {len(results)} already up to date (--again recomputes).")
    place = evaluations[0].file if len(results) == 1 else evaluations[0].file.parents[1]
    notes.append(f"Protocol {results[0].protocol.name}. Results, with predictions and pictures beside them: {place}")
    return "\n".join([columns(rows), "", *cautions, *notes])
