"""Predictions per item, written beside a result. They hold labels and speakers' names, so they are never submitted."""

import csv
from collections.abc import Iterator
from pathlib import Path

from ressenti.base.arrays import Array
from ressenti.base.files import whole_file
from ressenti.base.text import spreadsheet_text
from ressenti.results.files import side_file
from ressenti.results.schema import Result
from ressenti.tasks.task import Task


def _rows(task: Task, position: int, outputs: Array) -> Iterator[list[object]]:
    item = task.items[position]
    classes = task.info.classes
    who = [spreadsheet_text(item.id), spreadsheet_text(item.speaker)]
    if task.info.kind == "continuous":
        trace = item.traces[task.target]
        for row in zip(trace.times.tolist(), trace.values.tolist(), *outputs[:, :, 0].tolist(), strict=True):
            yield [*who, *row]
    elif task.info.kind == "value":
        yield [*who, item.values[task.target], *outputs[:, 0, 0].tolist()]
    else:
        labels = [str(item.label), *(classes[best] for best in outputs[:, 0].argmax(1))]
        yield [*who, *map(spreadsheet_text, labels), *outputs[:, 0].mean(axis=0).round(6).tolist()]


def write_predictions(task: Task, predictions: dict[int, Array], result: Result, result_file: Path) -> None:
    predicted = [f"prediction_{repeat.replace(' ', '_')}" for repeat in result.repeats] or ["prediction"]
    predicted += [f"score_{name}" for name in task.info.classes]
    header = ["id", "speaker", *(["time"] if task.info.kind == "continuous" else []), "reference", *predicted]
    with (
        whole_file(side_file(result_file, "predictions.csv")) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(spreadsheet_text, header))
        for position in sorted(predictions):
            writer.writerows(_rows(task, position, predictions[position]))
