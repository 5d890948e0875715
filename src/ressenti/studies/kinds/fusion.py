"""Text alone, audio alone, and their fusions (thesis, section 4.2; Macary et al., 2021)."""

import numpy as np

from ressenti.base.arrays import Array
from ressenti.stats.metrics import Metric, signed_score
from ressenti.studies.context import AUDIO, TEXT, StudyContext
from ressenti.studies.data import StudyTask
from ressenti.studies.run_cache import Runs, run_method
from ressenti.studies.schema import Findings
from ressenti.studies.scores import chance, score_runs, section
from ressenti.studies.sources import side_by_side
from ressenti.studies.spec import CLIP_FUSIONS, TRACE_FUSIONS
from ressenti.studies.train_one import HeadRun, Method

WEIGHTS = sorted(range(10, 91), key=lambda percent: abs(percent - 50))
"""Audio's candidate weights, in percent. A tie goes to the most even."""


def audio_weight(metric: Metric, truth: Array, audio: Array, text: Array) -> float:
    """Return audio's weight, from 0 to 1, in the average of two heads' outputs that scores best."""

    def fused_score(percent: int) -> float:
        return signed_score(metric, truth, (percent * audio + (100 - percent) * text) / 100)

    return max(WEIGHTS, key=fused_score) / 100


def _decisions(corpus: StudyTask, audio: Runs, text: Runs) -> Runs:
    """The two heads' outputs averaged, under the weight that is best on each run's dev speakers."""
    own = (corpus.name, corpus.name)
    fused = Runs()
    for fold, *rounds in zip(corpus.folds, audio, text, strict=True):
        assert fold.dev is not None
        dev = np.r_[tuple(corpus.spans[item] for item in fold.dev)]
        fused.append([])
        for by_audio, by_text in ((one.outputs[own], other.outputs[own]) for one, other in zip(*rounds, strict=True)):
            weight = audio_weight(corpus.task.metric, corpus.truth[dev], by_audio[dev], by_text[dev])
            fused[-1].append(HeadRun({own: weight * by_audio + (1 - weight) * by_text}, {"audio_weight": weight}))
    return fused


def audio_with_text(context: StudyContext, text: str, join: str = "concatenation") -> Method:
    """Audio with one of the context's texts. Steps share a clock, so there the features themselves are joined."""
    if not context.continuous:
        return Method((AUDIO, text), join)
    context.sources[both := f"{AUDIO} + {text}"] = side_by_side([context.sources[AUDIO], context.sources[text]])
    return Method((both,))


def fusion(context: StudyContext) -> Findings:
    (corpus,) = context.corpora
    seeds = context.training.seeds
    runs = {name: run_method(context, name, Method((name,))) for name in context.add_streams()}
    alone = [score_runs(seeds, corpus, name, own) for name, own in runs.items()]
    floor = chance(corpus)
    findings = Findings([section("Each modality alone", [floor, *alone], [(one, floor) for one in alone])])
    if not context.encoder:
        return findings
    fused = []
    for name in context.study.methods or (TRACE_FUSIONS if context.continuous else CLIP_FUSIONS):
        if name == "decisions":
            own = _decisions(corpus, runs[AUDIO], runs[TEXT])
            weights = [float(str(run.facts["audio_weight"])) for row in own for run in row]
            context.remarks.append(f"decisions: audio's weight, chosen on dev, was {min(weights)} to {max(weights)}.")
        else:
            own = run_method(context, name, audio_with_text(context, TEXT, name))
        fused.append(score_runs(seeds, corpus, name, own))
    findings.sections.append(section("Fusion", alone + fused, [(one, other) for other in alone for one in fused]))
    return findings
