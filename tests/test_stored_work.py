"""What each release wrote about the synthetic demo corpora, kept as it was. A later release must open all of it."""

import json
import shutil

import pytest

import ressenti
from ressenti.corpora.cards import load_card
from ressenti.corpora.index import find_index, load_corpus
from ressenti.models.record import LAST, read_record
from ressenti.results.files import read_result, side_file
from ressenti.results.provenance import ENDING, read_provenance
from ressenti.studies.report import report_text
from ressenti.studies.schema import Report
from tests.support.pretraining import fairseq
from tests.support.studies import write_study
from tests.test_stored import RELEASES

__all__ = ["fairseq"]
every_release = pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])


@every_release
def test_a_corpus_index_describes_the_corpus_as_it_is_read_today(release, home, cli):
    assert cli("corpus", "fetch", "demo").status == 0
    fresh = load_corpus("demo").index
    shutil.copytree(RELEASES / release / "corpora", home / "corpora", dirs_exist_ok=True)
    stored = find_index(load_card("demo"))
    assert (stored.digest, stored.speakers, len(stored.clips)) == (fresh.digest, 10, 200)
    assert stored.seconds == fresh.seconds
    assert find_index(load_card("demo-speech")).root.name == "demo-speech"


@pytest.mark.parametrize(
    ("release", "probabilities", "familiar"),
    [
        ("0.1.0", [0.3934, 0.1579, 0.3198, 0.0772, 0.0517], None),
        ("0.2.0", [0.2571, 0.1816, 0.1188, 0.1915, 0.2510], True),
        ("0.3.0", [0.2571, 0.1816, 0.1188, 0.1915, 0.2510], True),
    ],
)
def test_a_recogniser_gives_the_probabilities_that_it_gave(release, probabilities, familiar, cli, capsys, monkeypatch):
    assert cli("corpus", "fetch", "demo").status == 0
    monkeypatch.chdir(RELEASES / release)
    (found,) = ressenti.predict("recogniser", load_corpus("demo").index.root / "audio" / "voice10-anger-1.wav")
    expected = dict(zip(("anger", "fear", "happiness", "neutral", "sadness"), probabilities, strict=True))
    assert found["probabilities"] == pytest.approx(expected, abs=1e-3)
    assert found["familiar"] is familiar
    assert ("Fit it again" in capsys.readouterr().err) == (familiar is None)


@every_release
@pytest.mark.usefixtures("fairseq")
def test_a_stopped_run_is_finished_by_the_command_that_started_it(release, tmp_path, cli):
    run = shutil.copytree(RELEASES / release / "stopped-run", tmp_path / "run")
    assert read_record(run).checkpoints[LAST] == 1
    assert cli("corpus", "fetch", "demo-speech").status == 0
    resumed = cli("pretrain", RELEASES / "smallest.yaml", "--out", run)
    assert resumed.status == 0 and "resum" in resumed.err.lower()
    assert read_record(run).checkpoints[LAST] == 3


@every_release
def test_an_export_is_the_model_that_its_run_holds(release):
    digests = {ressenti.load_encoder(RELEASES / release / name).info.digest for name in ("model", "stopped-run")}
    assert [digest[:12] for digest in digests] == ["9611a6fcc0ab"]
    assert read_record(RELEASES / release / "model").updates == 1


@pytest.mark.parametrize(
    ("folder", "score", "updates"),
    [
        ("0.1.0/results/tiny--checkpoint_last", 0.445, 15),
        ("0.2.0/results/model", 0.315, 1),
        ("0.3.0/results/model", 0.315, 1),
    ],
)
def test_a_result_keeps_the_pretraining_record_beside_it(folder, score, updates):
    path = RELEASES / folder / "demo.linear.json"
    result = read_result(path)
    provenance = read_provenance(side_file(path, ENDING), result.model.digest, result.audio_digest)
    assert (result.score, provenance.heard, provenance.record.updates) == (pytest.approx(score), 0, updates)


@pytest.mark.parametrize(
    ("release", "scores"), [("0.1.0", [0.24, 0.23, 0.235]), ("0.2.0", [0.225, 0.275]), ("0.3.0", [0.225, 0.275])]
)
def test_a_study_report_opens_with_its_scores(release, scores):
    report = Report.model_validate(json.loads((RELEASES / release / "study" / "report.json").read_bytes()))
    assert [row.score for row in report.sections[0].scores] == pytest.approx(scores)
    assert f"{100 * scores[0]:.1f}" in report_text(report)


def test_a_study_report_marks_its_folder_as_that_studys(tmp_path, cli):
    out = shutil.copytree(RELEASES / "0.1.0" / "study", tmp_path / "report")
    assert "19.9 to 28.1" in report_text(Report.model_validate_json((out / "report.json").read_bytes()))
    for name, message in (("trial", "not on this machine"), ("other", "holds no report of the study")):
        study = write_study(tmp_path, name, study="speakers", task="demo", model="mel")
        assert message in cli("study", study, "--out", out).err
