"""The listeners' own score, against figures worked out by hand."""

import csv
import json

import numpy as np
import pytest

import ressenti
from ressenti.results.files import read_result
from ressenti.results.listeners import listeners_of, listeners_scores
from ressenti.results.units import Tally
from ressenti.stats.metrics import score
from ressenti.tasks.loading import load_task
from ressenti.tasks.tracks import degraded
from tests.support.miniatures import put
from tests.support.scoring import Bands, save_table, tone_table


def listeners(tmp_path, header, rows):
    lines = [f"{number}.wav,s{number},{row}" for number, row in enumerate(rows)]
    task = load_task(put(tmp_path / "t.csv", "\n".join([f"path,speaker,{header}", *lines])))
    return task, listeners_of(task, Tally(task, task.folds, rows=0))


def test_votes_are_scored_against_what_was_acted_and_a_tie_is_split(tmp_path):
    task, found = listeners(tmp_path, "label,rater1,rater2,rater3", ["a,a,a,b", "a,a,b,other", "b,b,b,b"])
    assert np.sum(found.single, axis=0).tolist() == [3, 2, 0, 3]
    assert np.sum(found.plurality, axis=0).tolist() == [1.5, 0.5, 0, 1]
    assert listeners_of(degraded(task, "noise"), Tally(task, task.folds, rows=0)) is None


def test_a_vote_is_never_scored_against_a_label_that_it_helped_to_make(tmp_path):
    _, found = listeners(tmp_path, "rater1,rater2,rater3", ["a,a,b", "b,b,b", "a,,"])
    # Each a of the first clip meets a tie, and its b meets two a's. The lone vote has nobody to meet.
    assert np.sum(found.single, axis=0).tolist() == [1, 1, 1, 3]
    assert found.plurality is None


def test_raters_who_answer_at_random_score_chance(tmp_path):
    random = np.random.default_rng(0)
    _, voted = listeners(tmp_path, "rater1,rater2,rater3", map(",".join, random.choice(list("abc"), (900, 3))))
    # Leaving out the clips whose three votes tie lifts 1/3 to 3/7. Against their own plurality they would score 5/7.
    assert score("uar", np.sum(voted.single, axis=0)) == pytest.approx(3 / 7, abs=0.03)
    ratings = (",".join(map(str, row)) for row in random.normal(size=(900, 3)))
    _, rated = listeners(tmp_path, "rater1,rater2,rater3", ratings)
    assert score("ccc", np.sum(rated.single, axis=0)) == pytest.approx(0, abs=0.06)


def test_a_rating_is_scored_against_the_mean_of_the_others(tmp_path):
    _, found = listeners(tmp_path, "value_rater1,value_rater2,value_rater3", ["1,2,3", "4,5,", "2,,"])
    others, own = np.array([2.5, 2, 1.5, 5, 4]), np.array([1, 2, 3, 4, 5])
    lin = 2 * np.cov(others, own, bias=True)[0, 1] / (others.var() + own.var() + (others.mean() - own.mean()) ** 2)
    assert score("ccc", np.sum(found.single, axis=0)) == pytest.approx(lin)


def test_evaluate_prints_the_listeners_and_the_ties(tmp_path, cli):
    with tone_table(tmp_path / "t.csv").open() as file:
        rows = list(csv.DictReader(file))
    for number, row in enumerate(rows):
        label = row.pop("label")
        row |= {"rater1": label, "rater2": label if number > 1 else {"calm": "glad"}.get(label, "calm")}
    table = save_table(tmp_path / "voted.csv", rows)
    out = cli("evaluate", "mel", "--task", table).out
    assert "Left out of voted: 2 of 48 items, where the votes tie" in out
    assert "For reference on voted: one listener 100.0" in out
    (again,) = json.loads(cli("evaluate", "mel", "--task", table, "--json").out)
    assert again["reused"] and again["listeners"]["one listener"]["score"] == 1
    assert ressenti.evaluate(Bands(), tmp_path / "t.csv")[0].result.listeners is None
    curve = cli("evaluate", "mel", "mfcc", "--task", table, "--shots", "1").out
    assert curve.count("For reference on") == 1
    assert "For reference on voted-1-shot, voted: one listener 100.0" in curve


def test_corrected_votes_reach_the_result_file_without_scoring_again(tmp_path):
    with tone_table(tmp_path / "t.csv").open() as file:
        rows = list(csv.DictReader(file))

    def evaluated(vote):
        voted = [row | {"rater1": row["label"], "rater2": vote(row["label"])} for row in rows]
        (done,) = ressenti.evaluate(Bands(), save_table(tmp_path / "voted.csv", voted))
        return done.reused, listeners_scores(read_result(done.file))["one listener"][0]

    # Always answering calm is right for one class in three, so the two raters have a UAR of (1 + 1/3) / 2.
    assert evaluated(lambda _: "calm") == (False, pytest.approx(2 / 3))
    assert evaluated(lambda label: label) == (True, 1)
