"""Running a study whose methods are heads on a speech or text encoder, and describing what ran."""

from collections.abc import Callable, Sequence

from pydantic import JsonValue

from ressenti.models.devices import choose_device
from ressenti.results.units import MIN_LABELS
from ressenti.stats.jackknife import MIN_UNITS
from ressenti.stats.wording import lower_is_better
from ressenti.studies.context import StudyContext, open_context
from ressenti.studies.data import StudyTask
from ressenti.studies.kinds.across import check_polarity
from ressenti.studies.kinds.corpora import corpora, fine_tuning
from ressenti.studies.kinds.fusion import fusion
from ressenti.studies.kinds.speakers import speakers
from ressenti.studies.kinds.transcripts import transcripts
from ressenti.studies.schema import Findings, Outcome, Section
from ressenti.studies.spec import Study

KINDS: dict[str, Callable[[StudyContext], Findings]] = {
    "fusion": fusion,
    "transcripts": transcripts,
    "speakers": speakers,
    "corpora": corpora,
    "fine-tuning": fine_tuning,
}
_SPLITS = {
    "folds": "the task's folds",
    "published": "the published split",
    "leave-one-out": "one speaker left out",
    "sentences": "the task's folds, with sentences held out too",
}


def _credited(corpus: StudyTask) -> str:
    card = corpus.card
    return f"{corpus.name} ({card.credit}; {card.licence})" if card and card.credit else corpus.name


def _setup(context: StudyContext, sections: Sequence[Section]) -> dict[str, str]:
    study = context.study
    network = context.network
    setup = {"data": ", ".join(map(_credited, context.corpora))}
    if context.encoder:
        setup["audio"] = f"{context.encoder.info.name}, last layer"
        if context.pool > 1:
            setup["audio"] += f", every {context.pool} frames averaged"
    if context.text:
        setup["text"] = context.text.info.name
        if study.study != "transcripts":
            setup["text"] += f", on the transcripts of {next(iter(study.whisper), 'the corpus')}"
    if context.encoder or context.text:
        cell = ("bidirectional " if network.bidirectional else "") + {"none": "linear"}.get(network.cell, network.cell)
        devices = {str(run["device"]) for one in sections for row in one.scores for run in row.runs if "device" in run}
        seeds = f"seed{'s' if context.training.seeds[1:] else ''} {', '.join(map(str, context.training.seeds))}"
        shape = f"{cell} {', '.join(map(str, network.widths))}".strip()
        setup["heads"] = f"{shape}; {seeds}; trained on {' and '.join(sorted(devices))}"
        folds = ", ".join(f"{len(corpus.folds)} for {corpus.name}" for corpus in context.corpora)
        setup["split"] = _SPLITS[study.split] + (f" ({folds})" if study.split != "published" else "")
    return setup


def _settings(context: StudyContext) -> dict[str, JsonValue]:
    filled = context.study.model_copy(update={"network": context.network, "training": context.training})
    digests: dict[str, JsonValue] = {
        "model": context.encoder.info.digest if context.encoder else None,
        "model_settings": context.encoder.info.settings if context.encoder else None,
        "text": context.text.info.digest if context.text else None,
        "text_settings": context.text.info.settings if context.text else None,
        "corpora": {corpus.name: corpus.task.info.corpus_digest for corpus in context.corpora},
    }
    return filled.model_dump(mode="json") | {"digests": digests}


def _cautions(context: StudyContext, sections: Sequence[Section]) -> list[str]:
    scores = [row for one in sections for row in one.scores]
    cautions = []
    runs = [run for row in scores for run in row.runs if "epoch" in run]
    if any(row.interval is None for row in scores):
        hint = " 'split: folds' tests more of them." if context.study.split == "published" else ""
        cautions.append(
            f"An interval and a test need at least {MIN_UNITS} test speakers, of {MIN_LABELS} labels each.{hint}"
        )
    if runs and len(context.training.seeds) == 1:
        cautions.append(
            "With one seed, intervals and tests leave out the variance between seeds, and are too confident."
        )
    if late := sorted(
        {row.method for row in scores for run in row.runs if run.get("epoch") == context.training.epochs}
    ):
        cautions.append(
            f"Some runs were at their best in the last epoch allowed, and may gain by more: {', '.join(late)}."
        )
    if lower := sorted({str(row.metric).upper() for row in scores if lower_is_better(row.metric)}):
        cautions.append(f"For {' and '.join(lower)}, lower is better.")
    return cautions


def run_head_study(study: Study, device: str | None, again: bool) -> Outcome:
    """Train the study's heads, but for those that are cached, and test each method against its baseline."""
    context = open_context(study, choose_device(device), again)
    check_polarity(context)
    findings = KINDS[study.study](context)
    sections = findings.sections
    synthetic = any(corpus.task.info.synthetic for corpus in context.corpora)
    remarks = context.remarks + _cautions(context, sections)
    return Outcome(_setup(context, sections), sections, remarks, _settings(context), synthetic, findings.files)
