"""Whisper's transcripts against the corpus's: word error rate, then what a head loses by them (thesis, section 4.3)."""

import csv
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from ressenti.base.errors import InputError
from ressenti.base.files import whole_file
from ressenti.benchmark.predictions import spreadsheet_text
from ressenti.results.tasks import Task
from ressenti.results.units import group_units
from ressenti.studies.fits import Method
from ressenti.studies.kinds.fusion import joined
from ressenti.studies.lab import AUDIO, Lab
from ressenti.studies.pictures import Grid, draw_grids
from ressenti.studies.runs import run_method
from ressenti.studies.schema import Findings, Section
from ressenti.studies.scores import Tested, chance, score_runs, section
from ressenti.studies.transcripts.error_rate import WordErrors, word_errors
from ressenti.studies.transcripts.words import Transcript

HUMAN = "human"
Heard = Mapping[str, list[Transcript]]


def _errors(task: Task, transcripts: Sequence[Transcript]) -> dict[int, WordErrors]:
    """By item, for those that have a transcript to compare with."""
    pairs = enumerate(zip(task.items, transcripts, strict=True))
    errors = {place: word_errors(item.text, heard.text) for place, (item, heard) in pairs if item.text}
    if not any(one.words for one in errors.values()):
        raise InputError(f"the transcripts of {task.info.name} hold no word. Check its 'text' column.")
    return errors


def _by_class(task: Task, errors: Mapping[int, WordErrors]) -> dict[str, float]:
    groups = {name: [one for at, one in errors.items() if task.items[at].label == name] for name in task.info.classes}
    return {name: reduce(add, own).rate for name, own in groups.items() if any(one.words for one in own)}


def _error_rate(task: Task, name: str, errors: Mapping[int, WordErrors]) -> Tested:
    words = [errors[place].words if place in errors else 0 for place in range(len(task.items))]
    speakers = [reduce(add, map(errors.__getitem__, own)) for own in group_units(task.items, words, [*errors]).values()]
    statistics, total = (
        np.array([[[one.words, one.errors, one.words] for one in speakers]], float),
        reduce(add, speakers),
    )
    details: dict[str, JsonValue] = {
        **{key: getattr(total, key) for key in ("words", "substitutions", "deletions", "insertions")},
        "faultless_items": sum(not one.errors for one in errors.values()),
        "by_class": {**_by_class(task, errors)},
    }
    return Tested(task.info.name, name, "wer", len(errors), statistics, statistics.sum(axis=1)[None], details=details)


def _write_transcripts(task: Task, heard: Heard, path: Path) -> None:
    with whole_file(path) as hidden, hidden.open("w", encoding="utf-8-sig", newline="") as file:
        rows = [
            [item.id, item.speaker, item.text or "", *(own[place].text for own in heard.values())]
            for place, item in enumerate(task.items)
        ]
        csv.writer(file).writerows(map(spreadsheet_text, row) for row in [["id", "speaker", HUMAN, *heard], *rows])


def _heads(lab: Lab, heard: Heard) -> list[Section]:
    """Each head is trained and tested on one kind of transcript."""

    def tested(name: str, method: Method) -> Tested:
        return score_runs(lab.training.seeds, lab.corpora[0], name, run_method(lab, name, method))

    texts = [lab.add_text(f"{name} text", own) for name, own in {HUMAN: lab.transcripts(None), **heard}.items()]
    floor, (human, *automatic) = chance(lab.corpora[0]), [tested(text, Method((text,))) for text in texts]
    pairs = [(human, floor), *((one, human) for one in automatic)]
    sections = [section("Text alone", [floor, human, *automatic], pairs)]
    if lab.encoder:
        audio = tested(AUDIO, Method((lab.add_audio(),)))
        fused = [tested(f"{AUDIO} + {text}", joined(lab, text)) for text in texts]
        pairs = [*((one, audio) for one in fused), *((one, fused[0]) for one in fused[1:])]
        sections.append(section("Audio with text", [audio, *fused], pairs))
    return sections


def _names(models: Sequence[str]) -> Sequence[str]:
    """A folder goes by its last part, unless two would then be confused."""
    short = [Path(model).name if Path(model).is_absolute() else model for model in models]
    return short if len({HUMAN, *short}) > len(short) else [str(Path(model).absolute()) for model in models]


def transcripts(lab: Lab) -> Findings:
    task, models = lab.corpora[0].task, lab.study.whisper
    heard = {name: lab.transcripts(model) for name, model in zip(_names(models), models, strict=True)}
    errors = {name: _errors(task, own) for name, own in heard.items()}
    rates = [_error_rate(task, name, own) for name, own in errors.items()]
    findings = Findings([section("Word error rate", rates, [(one, rates[0]) for one in rates[1:]])])
    findings.files["transcripts.csv"] = partial(_write_transcripts, task, heard)
    for one in rates:
        counts = ", ".join(f"{one.details[key]:,} {key}" for key in ("substitutions", "deletions", "insertions"))
        faultless = f"{one.details['faultless_items']:,} of {one.items:,} items have no error"
        lab.remarks.append(f"{one.method}: {counts} in {one.details['words']:,} words; {faultless}.")
    if task.info.classes:
        classes = [_by_class(task, own) for own in errors.values()]
        shown = 100 * np.array([[*own.values()] for own in classes])
        grid = Grid("", shown, tuple(heard), tuple(classes[0]), "", "", digits=1, top=max(1, shown.max()))
        findings.files["errors.png"] = partial(draw_grids, f"Word error rate on {task.info.name} by class, %", [[grid]])
    if lab.text:
        findings.sections.extend(_heads(lab, heard))
    return findings
