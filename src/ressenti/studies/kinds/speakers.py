"""An emotion head that also reads a speaker classifier's last state (thesis, section 4.4)."""

import numpy as np

from ressenti.studies.fits import Method, voice_target
from ressenti.studies.lab import Lab
from ressenti.studies.runs import run_method
from ressenti.studies.schema import Findings
from ressenti.studies.scores import score_runs, section

BASELINE = "speaker-blind"
USUAL = ("separate", "joint")
"""`fine-tuned` costs far more, and only some encoders allow it."""


def speakers(lab: Lab) -> Findings:
    (corpus,), seeds = lab.corpora, lab.training.seeds
    voices = sorted({voice_target(corpus, fold).classes for fold in corpus.folds})
    streams = lab.add_streams()
    blind, aware = score_runs(seeds, corpus, BASELINE, run_method(lab, BASELINE, Method(streams))), []
    for name in lab.study.methods or USUAL:
        aware.append(score_runs(seeds, corpus, name, run_method(lab, name, Method(streams, speaker=name))))
        told = np.mean([float(str(run["speaker_uar"])) for run in aware[-1].runs])
        among = f"{voices[0]}" + f" to {voices[-1]}" * (len(voices) > 1)
        lab.remarks.append(
            f"{name}: its speaker classifier has a UAR of {told:.1%} on held-out clips of {among} voices."
        )
    return Findings(
        [section("With and without a speaker classifier", [blind, *aware], [(one, blind) for one in aware])]
    )
