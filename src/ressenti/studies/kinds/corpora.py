"""One head for several corpora, with the encoder frozen or learning too (thesis, sections 5.1 and 5.2)."""

from ressenti.studies.fits import Method
from ressenti.studies.kinds.across import Arms, across, embeddings
from ressenti.studies.lab import Lab
from ressenti.studies.runs import run_method
from ressenti.studies.schema import Findings
from ressenti.studies.scores import score_runs, section


def _findings(lab: Lab, arms: Arms, shared: list[str]) -> Findings:
    """`arms` holds the baseline, then the method. Those in `shared` embed all corpora in one space."""
    tested = [
        [score_runs(lab.training.seeds, corpus, name, runs[corpus.name]) for name, runs in arms.items()]
        for corpus in lab.corpora
    ]
    pairs = [(method, baseline) for baseline, method in tested]
    findings = Findings([section("Each corpus's own classes", [one for pair in tested for one in pair], pairs)])
    if len(lab.corpora) > 1:
        across(lab, arms, findings)
        for name in shared if lab.study.umap else ():
            embeddings(lab, name, arms[name][lab.corpora[0].name][0][0], findings)
    return findings


def _together(lab: Lab, name: str, method: Method) -> Arms:
    return {name: dict.fromkeys((corpus.name for corpus in lab.corpora), run_method(lab, name, method))}


def corpora(lab: Lab) -> Findings:
    method = Method(lab.add_streams())
    alone = {corpus.name: run_method(lab, "single-corpus", method, [corpus]) for corpus in lab.corpora}
    return _findings(lab, {"single-corpus": alone} | _together(lab, "multi-corpus", method), ["multi-corpus"])


def fine_tuning(lab: Lab) -> Findings:
    streams = lab.add_streams()
    arms = _together(lab, "frozen", Method(streams)) | _together(lab, "fine-tuned", Method(streams, tuned=True))
    return _findings(lab, arms, list(arms))
