"""All that is settled before the first update: fairseq's configuration, the mix of speech, and the record of both."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ressenti.base.declarations import validate
from ressenti.base.errors import InputError, listed
from ressenti.base.progress import note
from ressenti.checkpoints.fairseq_file import Checkpoint, read_checkpoint
from ressenti.checkpoints.record import INHERITED, Record, read_fingerprints, write_fingerprints, write_record
from ressenti.corpora.audio import SUFFIXES
from ressenti.pretrain.guard import Overlap, find_overlap, refuse_unasked
from ressenti.pretrain.index import save_index
from ressenti.pretrain.mix import Mix, hours_by_group, make_mix
from ressenti.pretrain.origin import architecture, describe
from ressenti.pretrain.recipe import SourceSpec, collecting
from ressenti.pretrain.report import count_left_out, recorded_sources, summary, write_left_out
from ressenti.pretrain.request import Order
from ressenti.pretrain.run_folder import INDEX, LEFT_OUT
from ressenti.pretrain.settings import Settings, idle_keys, resolve
from ressenti.pretrain.sources import Located, locate, source_items
from ressenti.pretrain.survey import Survey, survey_items


@dataclass(frozen=True)
class Checked:
    settings: Settings
    sources: list[Located]
    origin: Checkpoint | None
    inherited: dict[str, Any]


@dataclass(frozen=True)
class Plan(Checked):
    mix: Mix
    overlap: Overlap


def _refuse(order: Order, problems: list[str]) -> None:
    if len(problems) == 1:
        raise InputError(f"recipe {order.request.recipe}: {problems[0]}")
    if problems:
        raise listed(f"recipe {order.request.recipe} has {len(problems)} problems:", problems)


def configure(order: Order, inherited: Mapping[str, Any], problems: list[str] | None = None) -> Settings:
    """fairseq's configuration. Its mistakes join `problems`, or without that list stop the run."""
    found = [] if problems is None else problems
    given = order.content["fairseq"]
    settings = resolve(given | dict(inherited), found)
    if problems is None:
        _refuse(order, found)
    if not found and (idle := idle_keys(given)):
        note(f"These keys steer parts of fairseq that are not used here, and change nothing: {', '.join(idle)}.")
    return settings


def _located(order: Order, problems: list[str]) -> list[Located]:
    sources = []
    if not order.content["data"]:
        problems.append("it names no speech. Add --data with a corpus's name or a folder of audio.")
    for entry in order.content["data"]:
        try:
            spec = validate(SourceSpec, entry, "data")
        except InputError:
            continue  # reported with the rest of the recipe
        with collecting(problems):
            sources.append(locate(spec))
    names = Counter(source.spec.name for source in sources)
    problems += [f"data: two sources are named '{name}'. Give each its own name." for name in names if names[name] > 1]
    return sources


def _surveyed(source: Located) -> Survey:
    found = survey_items(source.spec.name, source_items(source))
    if len(found.segments):
        return found
    if found.left_out:
        example = f"{found.left_out[0].path} ({found.left_out[0].detail or found.left_out[0].reason})"
        raise InputError(f"{source.root} holds no usable speech: {count_left_out(found.left_out)}, such as {example}.")
    wanted = f" in {', '.join(source.spec.languages)}" if source.spec.languages else ""
    raise InputError(
        f"{source.root} holds no audio{wanted}. It was read as '{source.spec.layout}', "
        f"looking for files ending in {', '.join(sorted(SUFFIXES))}."
    )


def check(order: Order) -> Checked:
    """All that can be known without decoding any audio. Mistakes are reported together."""
    problems, origin, inherited = list(order.problems), None, {}
    if order.request.origin:
        with collecting(problems):
            origin = read_checkpoint(order.request.origin)
            inherited = architecture(origin)
            asked = {change.partition("=")[0].strip(): change for change in order.request.changes}
            clashes = [key for key in inherited if key in asked and order.content["fairseq"][key] != inherited[key]]
            problems += [f"--set {asked[key]}: the weights of {origin.path} need {inherited[key]}." for key in clashes]
    settings = configure(order, inherited, problems)
    sources = _located(order, problems)
    _refuse(order, problems)
    return Checked(settings, sources, origin, inherited)


def _surveys(order: Order, checked: Checked, survey: Callable[[Located], Survey]) -> list[Survey]:
    problems: list[str] = []
    surveys = []
    for source in checked.sources:
        with collecting(problems):
            surveys.append(survey(source))
    _refuse(order, problems)
    return surveys


def make_plan(order: Order, checked: Checked, survey: Callable[[Located], Survey] = _surveyed) -> Plan:
    settings, sources, origin = checked.settings, checked.sources, checked.origin
    assert order.recipe
    mix = make_mix(order.recipe, sources, _surveys(order, checked, survey), settings["task"]["min_sample_size"])
    overlap = find_overlap(mix)
    refuse_unasked(overlap, order.recipe.allow_test_speakers)
    hours = hours_by_group(mix.index.train, len(mix.groups))
    used = {group.source.spec.name for group, amount in zip(mix.groups, hours, strict=True) if amount}
    for name in [source.spec.name for source in sources if source.spec.name not in used]:
        note(f"warning: the source '{name}' gives nothing to train on: it is all duplicates, or too short.")
    if origin:
        note(f"Continuing from the weights of {origin.path}, with its architecture, from update 0.")
    note(summary(mix))
    return Plan(settings, sources, origin, checked.inherited, mix, overlap)


def write_plan(plan: Plan, name: str, folder: Path) -> None:
    """From here on the run reads its own index, so that files added to a source later cannot change it."""
    save_index(plan.mix.index, folder / INDEX)
    write_left_out(plan.mix, folder / LEFT_OUT)
    origin = describe(plan.origin) if plan.origin else None
    fingerprints = plan.mix.files["fingerprint"][plan.mix.used_files]
    if plan.origin:
        write_fingerprints(inherited := read_fingerprints(plan.origin.path), folder, INHERITED)
        fingerprints = np.concatenate([fingerprints, inherited])
    write_fingerprints(fingerprints, folder)
    record = Record(
        recipe=name,
        updates=0,
        sources=recorded_sources(plan.mix),
        seen=tuple(sorted({*plan.overlap.seen, *(origin.record.seen if origin and origin.record else ())})),
        checked=tuple(plan.overlap.checked),
        continued_from=origin,
        fingerprints=len(np.unique(fingerprints)),
    )
    write_record(record, folder)
