import json
from pathlib import Path

import numpy as np
import pytest

import ressenti
from ressenti import compare, evaluate
from ressenti.results.estimates import result_estimate
from ressenti.results.files import read_result, result_files, result_path, write_result
from ressenti.stats.jackknife import estimate
from ressenti.stats.ranks import rank_ranges, verdicts
from tests.support.scoring import Bands, confusions, made_result, tone_table


@pytest.fixture
def saved(tmp_path):
    random = np.random.default_rng(0)

    def save(model, accuracy=None, speakers=10, statistics=None, **options):
        rows = confusions([accuracy] * speakers, random) if statistics is None else statistics
        result = made_result(rows, model, **options)
        write_result(result, path := result_path(tmp_path, result))
        return path

    return save


def test_two_files_give_the_difference_its_interval_and_who_is_better(cli, saved):
    weak, strong = saved("weak", 0.5), saved("strong", 0.8)
    found = json.loads(cli("compare", weak, strong, "--json").out)
    assert found["difference"] == pytest.approx(read_result(weak).score - read_result(strong).score)
    assert found["interval"][0] < -0.3 < found["interval"][1] < 0
    assert found["p"] < 0.001
    assert "strong is better than weak on t (synthetic) (p < 0.001)." in cli("compare", weak, strong).out


def test_a_result_is_no_different_from_itself(cli, saved):
    path = saved("a", 0.6)
    found = json.loads(cli("compare", path, path, "--json").out)
    assert (found["difference"], found["p"], found["better"]) == (0, 1, None)
    assert "cannot tell" in found["sentence"]


def test_under_mae_the_lower_score_is_better(cli, saved):
    low, high = (
        saved(name, statistics=[[50, size + i, 30] for i in range(0, 6 * step, step)], metric="mae")
        for name, size, step in (("low", 5, 1), ("high", 20, 2))
    )
    assert json.loads(cli("compare", high, low, "--json").out)["better"] == "low"


def test_too_few_speakers_give_a_difference_and_no_test(cli, saved):
    found = json.loads(cli("compare", saved("a", 0.9, 2), saved("b", 0.3, 2), "--json").out)
    assert found["difference"] > 0.4
    assert (found["interval"], found["p"], found["better"]) == (None, None, None)
    assert "at least 5 test speakers" in found["sentence"]


def test_two_folders_are_compared_on_shared_tasks_with_holms_correction(cli, saved, tmp_path):
    for task, accuracy in (("t", 0.9), ("u", 0.62)):
        saved("a", accuracy, task=task), saved("b", 0.6, task=task)
    saved("a", 0.1, task="only"), saved("a", 0.1, protocol="gru-64"), saved("b", 0.9, protocol="gru-64")
    found = json.loads(cli("compare", tmp_path / "a", tmp_path / "b", "--json").out)
    t, u = found["tasks"]
    assert found["difference"] == pytest.approx((t["difference"] + u["difference"]) / 2 / 0.75)
    assert (t["p_holm"], u["p_holm"]) == pytest.approx((2 * t["p"], u["p"]))
    assert (found["better"], t["better"], u["better"], found["left_out"]) == ("a", "a", None, ["only"])
    assert "b is better than a" in cli("compare", tmp_path / "a", tmp_path / "b", "--protocol", "gru-64").out


def test_what_cannot_be_paired_is_refused(cli, saved, tmp_path):
    first, edited = saved("a", 0.6), saved("edited", 0.6)
    edited.write_text(json.dumps(json.loads(edited.read_text()) | {"score": 0.99}))
    for second, said in {
        saved(
            "b", task="u", statistics=confusions([0.6] * 10, np.random.default_rng(0), classes=3)
        ): "different classes",
        saved("c", 0.6, 2, protocol="gru-64"): "different speakers",
        tmp_path / "b": "no task in common",
        tmp_path / "absent.json": "no result file",
        edited: "does not follow from its statistics",
    }.items():
        ran = cli("compare", first, second)
        assert (ran.status, ran.out, said in ran.err) == (2, "", True), ran.err
    edited.unlink()
    assert "several models (a, b, c)" in cli("compare", first, tmp_path).err


def test_two_tasks_on_the_same_items_and_labels_are_paired(cli, tmp_path):
    table = tone_table(tmp_path / "tones.csv")
    clean = evaluate(Bands(), table)[0]
    noisy = evaluate(Bands(), table, condition="noise")[0]
    found = json.loads(cli("compare", clean.file, noisy.file, "--json").out)
    assert clean.result.task.digest != noisy.result.task.digest
    assert (found["task"], found["second_task"]) == (clean.result.task.name, noisy.result.task.name)
    assert found["difference"] == pytest.approx(clean.result.score - noisy.result.score)
    assert found["p"] is not None and "on the same test items" in found["sentence"]


def test_labels_that_are_swapped_within_a_speaker_are_other_labels(cli, tmp_path):
    table = tone_table(tmp_path / "tones.csv")
    swapped = tmp_path / "swapped.csv"
    swapped.write_text(table.read_text().replace("calm", "?").replace("glad", "calm").replace("?", "glad"))
    first, second = evaluate(Bands(), [table, swapped])
    assert first.result.units == second.result.units
    assert "different labels" in cli("compare", first.file, second.file).err


def test_without_a_digest_of_labels_each_speakers_class_counts_must_agree(cli, saved):
    first, same = saved("a", 0.6), saved("b", 0.4, task="u")
    assert cli("compare", first, same).status == 0
    moved = saved("c", task="u", statistics=np.array(read_result(same).statistics[0])[:, ::-1])
    assert "different labels" in cli("compare", first, moved).err


def test_a_cross_validated_result_and_one_that_is_not_are_tested_as_cross_validated(saved):
    counts = confusions(np.linspace(0.4, 0.8, 8), np.random.default_rng(1))
    first = saved("a", 0.6, 8)
    folded, fixed = (saved(f"b{one}", statistics=counts, cross_validated=one) for one in (True, False))
    assert compare(fixed, first).p == pytest.approx(compare(folded, first).p)


def test_published_figures_take_fishers_test(cli):
    found = json.loads(cli("compare", ".744", "0,732", "--n", 529, "--metric", "CCC", "--json").out)
    assert (found["z"], found["p"]) == pytest.approx((0.43, 0.67), abs=0.005)
    for figures in (["74.4", "73.2"], ["a", "b"]):
        assert cli("compare", *figures, "--n", 529, "--metric", "ccc").status == 2


@pytest.mark.parametrize("metric", [[], ["--metric", "uar"], ["--metric", "mae"]])
def test_published_figures_that_may_not_be_correlations_get_no_p(cli, metric):
    ran = cli("compare", "0.743", "0.543", "--n", 1440, *metric)
    assert (ran.status, ran.out) == (2, "")
    assert "only for correlations" in ran.err


def test_results_of_different_versions_of_features_are_not_compared(monkeypatch):
    counts = [[9, 1, 2, 8], [7, 3, 1, 9]] * 3
    old, other = made_result(counts, "old"), made_result(counts, "other")
    monkeypatch.setattr("ressenti.results.schema.FEATURES", 2)
    assert ressenti.compare(old, other).difference == 0
    with pytest.raises(ressenti.InputError, match="old on t was made with version 1 of features"):
        ressenti.compare(other.model_copy(update={"versions": {"features": "2"}}), old)


def test_among_fifty_models_wav2vec2_still_beats_mel_on_emodb():
    files = result_files(Path(__file__).parents[2] / "leaderboard" / "results")
    real = {one.model.name: one for one in (read_result(path) for path in files if path.name == "emodb.linear.json")}
    strong = real["facebook/wav2vec2-base-960h"]
    # The hardest field: 48 rivals that it cannot be told from, so that Holm's correction is at its full strength.
    random, counts = np.random.default_rng(0), np.array(strong.statistics)
    rivals = [
        estimate("uar", counts[:, random.permutation(counts.shape[1])], "emodb", cross_validated=True)
        for _ in range(48)
    ]
    field = [result_estimate(strong), result_estimate(real["mel"]), *rivals]
    assert verdicts(field)[0].tolist() == [0, 1] + [0] * 48
    assert rank_ranges(field)[0] == (1, 49)


def test_a_folder_with_two_results_on_one_task_is_refused(cli, saved, tmp_path):
    first = saved("a", 0.6)
    (tmp_path / "a/old").mkdir()
    first.rename(tmp_path / "a/old" / first.name)
    saved("a", 0.9), saved("b", 0.6)
    ran = cli("compare", tmp_path / "a", tmp_path / "b")
    assert (ran.status, "more than one result" in ran.err) == (2, True)


def test_two_sets_of_weights_under_one_name_make_no_suite_score():
    rows = confusions([0.7] * 6, np.random.default_rng(0))
    early, late = (made_result(rows, "run", task) for task in ("t", "u"))
    late = late.model_copy(update={"model": late.model.model_copy(update={"digest": "trained further"})})
    with pytest.raises(ressenti.InputError, match="different weights or settings that are all named run"):
        compare([early, late], [made_result(rows, "other", task) for task in ("t", "u")])
