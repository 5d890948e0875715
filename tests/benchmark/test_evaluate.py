import json
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from ressenti.base.errors import InputError
from ressenti.benchmark import runner
from ressenti.benchmark.evaluation import Evaluation
from ressenti.benchmark.inputs import Inputs, poolings
from ressenti.benchmark.report import report
from ressenti.benchmark.runner import evaluate
from ressenti.corpora.downloads.fetch import fetch_corpus
from ressenti.encoders.features import features
from ressenti.results.estimates import suite_estimate
from ressenti.results.files import read_result, result_files
from ressenti.results.units import Tally
from ressenti.stats.jackknife import row_scores
from ressenti.tasks.loading import load_task
from ressenti.tasks.protocols import load_protocol
from ressenti.tasks.suites import load_suite
from ressenti.tasks.task import truths
from tests.support.scoring import SPEAKERS, Bands, made_result, predictions, save_table, tone_table


@pytest.fixture
def table(tmp_path):
    return tone_table(tmp_path / "data" / "moods.csv")


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(runner, "draw_result", lambda *_: None)


def test_a_table_is_scored_and_its_file_gives_nothing_away(cli, table, tmp_path):
    ran = cli("evaluate", "mel", "--task", table, "--out", tmp_path / "out", "--name", "$x^{ 日本", "--json")
    (found,) = json.loads(ran.out)
    assert [found[key] for key in ("model", "task", "protocol", "metric", "items")] == [
        "$x^{ 日本",
        "moods",
        "linear",
        "uar",
        48,
    ]
    assert found["interval"][0] <= found["score"] == 1
    (file,) = result_files(tmp_path / "out")
    assert found["file"] == str(file)
    assert not any(secret in file.read_text() for secret in (*SPEAKERS, str(tmp_path), ".wav"))
    assert sorted(unit.sex for unit in read_result(file).units) == ["female"] * 4 + ["male"] * 4
    assert file.with_suffix(".confusion.png").read_bytes().startswith(b"\x89PNG")


def test_the_score_is_that_of_the_predictions_beside_it(tmp_path, undrawn):
    (done,) = evaluate(Bands(), tone_table(tmp_path / "t.csv", relabelled=SPEAKERS[:2]))
    rows = predictions(done)
    truth, guess = ([row[key] for row in rows] for key in ("reference", "prediction"))
    assert 0.5 < done.result.score == pytest.approx(balanced_accuracy_score(truth, guess)) != 1
    assert len(rows) == 48 and len(done.result.choices) == 5


@pytest.mark.parametrize(("column", "picture"), [("value", "values"), ("trace", "traces")])
def test_numbers_and_traces_are_scored_by_the_ccc_of_all_test_predictions(tmp_path, column, picture):
    (done,) = evaluate(Bands(), tone_table(tmp_path / "t.csv", column, delay=1.5))
    t, p = np.array([[row["reference"], row["prediction"]] for row in predictions(done)], float).T
    assert done.result.score == pytest.approx(
        1 - np.mean((t - p) ** 2) / (t.var() + p.var() + (t.mean() - p.mean()) ** 2)
    )
    assert done.result.score > 0.9
    assert len(set(row_scores("ccc", done.result.layer_statistics))) == 3
    assert {choice.get("delay") for choice in done.result.choices} == {1.5 if column == "trace" else None}
    assert all(done.file.with_suffix(f".{name}.png").stat().st_size > 5000 for name in ("layers", picture))


def test_chance_under_mae_is_the_training_median(tmp_path):
    task = load_task(tone_table(tmp_path / "t.csv", "value", split=True))
    task = replace(task, spec=task.spec.model_copy(update={"metric": "mae"}))
    tally, (fold,), values = Tally(task, task.folds, 1), task.folds, np.concatenate(truths(task))
    for item in fold.test:
        tally.add(item, np.zeros((1, 1, 1)))
    expected = [12, values[fold.test].sum(), np.abs(values[fold.test] - np.median(values[fold.train])).sum()]
    assert tally.statistics.sum(axis=(0, 1)) == pytest.approx(expected)


def test_the_rated_speakers_turns_join_the_features(tmp_path):
    task = load_task(tone_table(tmp_path / "t.csv", "trace"))
    task = replace(task, items=[replace(item, turns=((0.5, 1.0), (19.5, 25))) for item in task.items])
    for protocol, flagged in (("linear", [2, 3, 78, 79]), ("gru-32", [*range(5, 10), *range(195, 200)])):
        method = load_protocol(protocol).method
        found = features(Bands(), [item.clip for item in task.items], poolings(task, method))
        rows = Inputs(task, method, found).sequence(0)
        assert rows.shape[1] == 7 and np.flatnonzero(rows[:, -1]).tolist() == flagged


def test_features_too_large_to_keep_give_the_same_result(table, undrawn, monkeypatch):
    kept = evaluate(Bands(), table)[0].result
    monkeypatch.setattr("ressenti.benchmark.inputs.KEPT_BYTES", 0)
    read = evaluate(Bands(), table, again=True)[0].result
    assert (kept.layer_statistics, kept.choices) == (read.layer_statistics, read.choices)


def test_a_corrected_sex_reaches_the_result(table, undrawn):
    (first,) = evaluate(Bands(), table)
    table.write_text(table.read_text().replace(",m\n", ",f\n"))
    (second,) = evaluate(Bands(), table)
    assert (second.file, {unit.sex for unit in second.result.units}) == (first.file, {"female"})


def test_a_second_run_redoes_nothing_unless_asked_or_the_file_was_spoilt(table, undrawn):
    (first,) = evaluate(Bands(), table)
    written = first.file.stat().st_mtime_ns
    (second,) = evaluate(encoder := Bands(), table)
    assert second.reused and second.result == first.result and first.file.stat().st_mtime_ns == written
    assert not evaluate(encoder, table, again=True)[0].reused
    content = json.loads(first.file.read_text())
    for spoilt in ("{", json.dumps(content | {"score": 0.5}), json.dumps(content | {"versions": {"scoring": "0"}})):
        first.file.write_text(spoilt)
        (mended,) = evaluate(encoder, table)
        assert (mended.reused, mended.file, read_result(first.file).score) == (False, first.file, first.result.score)
    assert not encoder.heard
    first.file.write_text('{"format": 4}')
    with pytest.raises(InputError, match="Upgrade"):
        evaluate(encoder, table)


def test_two_models_of_one_name_keep_their_own_results(table, undrawn, capsys):
    one, other = evaluate([Bands(1), Bands(2), Bands(1)], table)
    assert "different model named 'bands'" in capsys.readouterr().err
    assert [read_result(done.file).model.digest for done in (one, other)] == ["bands-1", "bands-2"]
    assert one.result.model.name == "bands" != other.result.model.name
    assert evaluate(Bands(2), table)[0] == replace(other, reused=True)
    with pytest.raises(InputError, match="another --name"):
        evaluate(third := Bands(3), table, name="bands")
    assert not third.heard


@pytest.mark.parametrize("change", ["relabelled", "revoiced"])
def test_two_tables_of_one_name_keep_their_own_results_even_if_only_audio_differs(table, tmp_path, undrawn, change):
    other = tone_table(tmp_path / "elsewhere" / table.name, **{change: SPEAKERS[:2]})
    first, second = evaluate(Bands(), [table, other])
    assert read_result(first.file).score == 1 > read_result(second.file).score
    assert evaluate(Bands(2, "later"), other)[0].result.task.name == second.result.task.name != "moods"


def test_a_protocol_that_changed_keeps_the_earlier_result(table, tmp_path, undrawn):
    done = []
    for exponent in (0, 1):
        (tmp_path / "mine.yaml").write_text(f"ridge: {{log_penalties: [{exponent}]}}")
        done += evaluate(Bands(), table, protocol=tmp_path / "mine.yaml")
    assert [read_result(one.file).choices[0]["log_penalties"] for one in done] == [[0] * 3, [1] * 3]


def test_every_bad_model_and_task_is_named_before_any_audio_is_encoded(table):
    with pytest.raises(InputError) as refused:
        evaluate([encoder := Bands(), "mell", "absent.pt"], [table, "emodbb"])
    assert all(said in str(refused.value) for said in ("Did you mean 'mel'", "absent.pt", "Did you mean 'emodb'"))
    rows = [
        {"path": f"moods-{name}-{take}.wav", "speaker": name, "label": take} for name in SPEAKERS for take in (0, 1)
    ]
    table.with_name("copy.wav").write_bytes(table.with_name(rows[0]["path"]).read_bytes())
    for extra, said in (({"speaker": "bruno", "path": "copy.wav"}, "same audio"), ({"path": "gone.wav"}, "gone.wav")):
        with pytest.raises(InputError, match=said):
            evaluate(encoder, [table, save_table(table.with_name("bad.csv"), [*rows, rows[0] | extra])])
    assert not encoder.heard


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--protocol", "gru64"], "Did you mean 'gru-64'"),
        (["--protocol", "bilstm"], "scores only continuous"),
        (["mfcc", "--name", "both"], "one name for one model"),
        (["ravdess"], "Put --task before each task"),
        (["--precision", "half"], "precision"),
        (["--device", "cuda:99"], "no device"),
        (["--suite", "lebenchmark"], "corpus add allosat"),
        (["--out", __file__], "not a writable folder"),
        (["--all-checkpoints"], "not a pretraining folder"),
    ],
)
def test_a_bad_option_is_one_message(cli, table, arguments, said):
    ran = cli("evaluate", "mel", "--task", table, *arguments, "--json")
    assert (ran.status, ran.out, said in ran.err) == (2, "", True), ran.err


def test_a_suite_runs_what_is_present_and_has_a_score_only_when_whole(cli, undrawn):
    fetch_corpus("demo")
    ran = cli("evaluate", "mel", "--suite", "demo")
    assert ran.status == 0 and "corpus fetch demo-trace" in ran.err
    assert all(said in ran.out for said in ("UAR", "synthetic", "no score without demo-trace"))
    fetch_corpus("demo-trace")
    ran = cli("evaluate", "mel", "--suite", "demo")
    assert all(said in ran.out for said in ("CCC", "delay 1 s", "suite demo", "1 of 2 already up to date"))


def test_the_name_of_a_class_is_no_formula_in_the_header_of_the_predictions(table, undrawn):
    table.write_text(table.read_text().replace("glad", "glad;=1+1"))
    (done,) = evaluate(Bands(), table)
    assert "score_glad;'=1+1" in predictions(done)[0]


def test_a_suites_interval_stops_at_100(tmp_path):
    statistics = np.array([[25, 0, 0, 25]] * 4 + [[20, 5, 5, 20]])  # a UAR of 96, and so 92 above chance
    results = [made_result(statistics, task=task) for task in load_suite("demo").tasks]
    assert suite_estimate(results).interval()[1] > 1
    printed = report([Evaluation(result, tmp_path / "result.json") for result in results], ["demo"])
    assert re.search(r"suite demo +suite score +92\.0 +\d+\.\d to 100\.0", printed)


def test_a_second_worker_only_encodes_its_share(table, home, undrawn, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    assert evaluate(second := Bands(), table) == [] and not (home / "results").exists()
    monkeypatch.setenv("RANK", "0")
    assert evaluate(first := Bands(), table)[0].result.score == 1
    assert first.heard and second.heard and len(first.heard + second.heard) == 48


def test_a_label_stays_text_in_the_predictions(table, undrawn):
    table.write_text(table.read_text().replace(",glad,", ",=1+1,"))
    assert {row["prediction"] for row in predictions(evaluate(Bands(), table)[0])} == {"'=1+1", "calm", "cross"}
