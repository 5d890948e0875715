"""What `evaluate` prints."""

from collections.abc import Sequence

from ressenti.benchmark.runner import Evaluation
from ressenti.corpora.describe import columns
from ressenti.results.jackknife import MIN_UNITS
from ressenti.results.schema import Result
from ressenti.results.statistics import row_scores, suite_estimate
from ressenti.results.suites import load_suite
from ressenti.results.wording import figure, metric_name, span


def summary(evaluation: Evaluation) -> dict[str, object]:
    result = evaluation.result
    return {
        "model": result.model.name,
        "task": result.task.name,
        "protocol": result.protocol.name,
        "metric": result.metric,
        "score": result.score,
        "interval": result.interval,
        "items": result.items,
        "file": str(evaluation.file),
        "layer_scores": row_scores(result.metric, result.layer_statistics),
        "seed_scores": row_scores(result.metric, result.statistics) if result.protocol.seeds else [],
        "choices": result.choices,
        "precision": result.precision,
        "synthetic": result.task.synthetic,
        "reused": evaluation.reused,
    }


def _remarks(result: Result) -> str:
    remarks = ["synthetic"] * result.task.synthetic + ["lower is better"] * (result.metric == "mae")
    if len(seeds := row_scores(result.metric, result.statistics)) > 1:
        remarks.append(f"{len(seeds)} seeds: {span(result.metric, (min(seeds), max(seeds)))}")
    if delays := sorted({float(str(choice["delay"])) for choice in result.choices if "delay" in choice}):
        remarks.append(f"delay {delays[0]:g}" + f" to {delays[-1]:g}" * (len(delays) > 1) + " s")
    return ", ".join(remarks + [f"{result.precision}: not ranked"] * (result.precision != "float32"))


def _suite_rows(suite: str, results: Sequence[Result]) -> tuple[list[list[str]], list[str]]:
    """A row per model, best first; or a line that says why there is none."""
    declared, by_model = load_suite(suite), dict[str, list[Result]]()
    for result in results:
        if result.task.name in declared.tasks:
            by_model.setdefault(result.model.name, []).append(result)
    if missing := [task for task in declared.tasks if all(result.task.name != task for result in results)]:
        return [], [f"Suite {declared.name} has no score without {', '.join(missing)}."]
    rows, estimates = [], {model: suite_estimate(own) for model, own in by_model.items()}
    for model, found in sorted(estimates.items(), key=lambda pair: -pair[1].value):
        marked = "synthetic" * any(result.task.synthetic for result in by_model[model])
        scores = [metric_name(None), figure(None, found.value), span(None, found.over_speakers.interval())]
        rows.append([model, f"suite {declared.name}", *scores, "", marked])
    return rows, ["A suite score runs from 0, chance, to 100."]


def report(evaluations: Sequence[Evaluation], suite: str | None) -> str:
    results = [evaluation.result for evaluation in evaluations]
    tasks = list(dict.fromkeys(result.task.name for result in results))
    rows = [["model", "task", "metric", "score", "95% interval", "items", ""]]
    for result in sorted(results, key=lambda result: tasks.index(result.task.name)):
        scores = [metric_name(result.metric), figure(result.metric, result.score), span(result.metric, result.interval)]
        rows.append([result.model.name, result.task.name, *scores, f"{result.items:,}", _remarks(result)])
    suite_rows, notes = _suite_rows(suite, results) if suite else ([], [])
    if any(result.interval is None for result in results):
        notes.append(f"An interval needs at least {MIN_UNITS} test speakers.")
    if reused := sum(evaluation.reused for evaluation in evaluations):
        notes.append(f"{reused} of {len(results)} already up to date (--again recomputes).")
    place = evaluations[0].file if len(results) == 1 else evaluations[0].file.parents[1]
    notes.append(f"Protocol {results[0].protocol.name}. Results, with predictions and pictures beside them: {place}")
    return "\n".join([columns(rows + suite_rows), "", *notes])
