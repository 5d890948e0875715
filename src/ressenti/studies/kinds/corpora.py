"""One head for several corpora, with the encoder frozen or learning too (thesis, sections 5.1 and 5.2)."""

from ressenti.studies.context import StudyContext
from ressenti.studies.kinds.across import Arms, across, embeddings
from ressenti.studies.run_cache import run_method
from ressenti.studies.schema import Findings
from ressenti.studies.scores import score_runs, section
from ressenti.studies.train_one import Method


def _findings(context: StudyContext, arms: Arms, shared: list[str]) -> Findings:
    """`arms` holds the baseline, then the method. Those in `shared` embed all corpora in one space."""
    tested = [
        [score_runs(context.training.seeds, corpus, name, runs[corpus.name]) for name, runs in arms.items()]
        for corpus in context.corpora
    ]
    pairs = [(method, baseline) for baseline, method in tested]
    findings = Findings([section("Each corpus's own classes", [one for pair in tested for one in pair], pairs)])
    if len(context.corpora) > 1:
        across(context, arms, findings)
        if context.study.umap:
            for name in shared:
                first_run = arms[name][context.corpora[0].name][0][0]
                embeddings(context, name, first_run, findings)
    return findings


def _together(context: StudyContext, name: str, method: Method) -> Arms:
    return {name: dict.fromkeys((corpus.name for corpus in context.corpora), run_method(context, name, method))}


def corpora(context: StudyContext) -> Findings:
    method = Method(context.add_streams())
    alone = {corpus.name: run_method(context, "single-corpus", method, [corpus]) for corpus in context.corpora}
    return _findings(context, {"single-corpus": alone} | _together(context, "multi-corpus", method), ["multi-corpus"])


def fine_tuning(context: StudyContext) -> Findings:
    streams = context.add_streams()
    arms = _together(context, "frozen", Method(streams)) | _together(context, "fine-tuned", Method(streams, tuned=True))
    return _findings(context, arms, list(arms))
