"""Text alone, audio alone, and their fusions (thesis, section 4.2; Macary et al., 2021)."""

import numpy as np

from ressenti.results.metrics import Array, Metric, merit
from ressenti.studies.data import Corpus
from ressenti.studies.files import CLIP_FUSIONS, TRACE_FUSIONS
from ressenti.studies.fits import Method, Run
from ressenti.studies.lab import AUDIO, TEXT, Lab
from ressenti.studies.runs import Runs, run_method
from ressenti.studies.schema import Findings
from ressenti.studies.scores import chance, score_runs, section
from ressenti.studies.sources import side_by_side

WEIGHTS = sorted(range(10, 91), key=lambda percent: abs(percent - 50))
"""Of audio, in percent. A tie goes to the most even."""


def audio_weight(metric: Metric, truth: Array, audio: Array, text: Array) -> float:
    return max(WEIGHTS, key=lambda weight: merit(metric, truth, (weight * audio + (100 - weight) * text) / 100)) / 100


def _decisions(corpus: Corpus, audio: Runs, text: Runs) -> Runs:
    """The two heads' outputs averaged, under the weight that is best on each run's dev speakers."""
    own, fused = (corpus.name, corpus.name), Runs()
    for fold, *rounds in zip(corpus.folds, audio, text, strict=True):
        assert fold.dev is not None
        dev = np.r_[tuple(corpus.spans[item] for item in fold.dev)]
        fused.append([])
        for heard, read in ((one.outputs[own], other.outputs[own]) for one, other in zip(*rounds, strict=True)):
            weight = audio_weight(corpus.task.metric, corpus.truth[dev], heard[dev], read[dev])
            fused[-1].append(Run({own: weight * heard + (1 - weight) * read}, {"audio_weight": weight}))
    return fused


def joined(lab: Lab, text: str, join: str = "concatenation") -> Method:
    """Audio with one of the lab's texts. Steps share a clock, so there the features themselves are joined."""
    if not lab.continuous:
        return Method((AUDIO, text), join)
    lab.sources[both := f"{AUDIO} + {text}"] = side_by_side([lab.sources[AUDIO], lab.sources[text]])
    return Method((both,))


def fusion(lab: Lab) -> Findings:
    (corpus,), seeds = lab.corpora, lab.training.seeds
    runs = {name: run_method(lab, name, Method((name,))) for name in lab.add_streams()}
    alone = [score_runs(seeds, corpus, name, own) for name, own in runs.items()]
    floor, fused = chance(corpus), []
    findings = Findings([section("Each modality alone", [floor, *alone], [(one, floor) for one in alone])])
    for name in (lab.study.methods or (TRACE_FUSIONS if lab.continuous else CLIP_FUSIONS)) if lab.encoder else ():
        if name == "decisions":
            own = _decisions(corpus, runs[AUDIO], runs[TEXT])
            weights = [float(str(run.facts["audio_weight"])) for row in own for run in row]
            lab.remarks.append(f"decisions: audio's weight, chosen on dev, was {min(weights)} to {max(weights)}.")
        else:
            own = run_method(lab, name, joined(lab, TEXT, name))
        fused.append(score_runs(seeds, corpus, name, own))
    if fused:
        findings.sections.append(section("Fusion", alone + fused, [(one, other) for other in alone for one in fused]))
    return findings
