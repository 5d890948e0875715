"""Filling a board, on the real EmoDB."""

import shutil

import pytest

from ressenti.base.declarations import BUILT_IN
from ressenti.corpora.cards import Expected, load_card
from ressenti.corpora.index import add_corpus
from ressenti.results.files import read_result
from ressenti.submissions import gaps
from tests.support.boards import put_card, put_model
from tests.support.encoders import save_model
from tests.support.hub import hub

__all__ = ["hub"]
COMMITTED = BUILT_IN / "leaderboard"


@pytest.fixture
def cards(board):
    (board / "models").mkdir()
    for name in ("mel", "mfcc"):
        shutil.copy(COMMITTED / "models" / f"{name}.yaml", board / "models")
    put_card(board, "lost")


def test_what_can_be_had_is_scored_once_and_the_rest_is_explained(cli, board, cards, test_data):
    add_corpus("emodb", test_data / "speech/emodb")
    plan = cli("leaderboard", "fill", "--suite", "open", "--dry-run").out
    assert "9 result(s) are missing, and 2 can be scored" in plan
    assert "3 result(s) need the corpus ravdess. Get it with: ressenti corpus fetch ravdess" in plan
    assert "3 result(s) need the weights of lost" in plan
    assert "2 result(s) were not started" in cli("leaderboard", "fill", "--suite", "open", "--hours", 0).out
    assert not list((board / "results").iterdir())

    assert "mel on emodb: UAR % 51.2" in cli("leaderboard", "fill", "--suite", "open", "--model", "mel").out
    again = cli("leaderboard", "fill", "--suite", "open").out
    assert "mfcc on emodb" in again and "mel on" not in again
    for name in ("mel", "mfcc"):
        new, committed = (read_result(one / "results" / name / "emodb.linear.json") for one in (board, COMMITTED))
        assert new.statistics == committed.statistics
        assert (board / "models" / f"{name}.yaml").read_text() == (COMMITTED / "models" / f"{name}.yaml").read_text()
    assert cli("verify", board).status == 0


def test_weights_that_only_another_board_holds_are_found(cli, board, cards, test_data, tmp_path):
    add_corpus("emodb", test_data / "speech/emodb")
    other = shutil.copytree(board, tmp_path / "other" / "leaderboard")
    save_model(other / "weights" / "lost")
    assert "lost on emodb: UAR" in cli("leaderboard", "fill", "--suite", "open", "--model", "lost", "--out", other).out


def test_a_model_that_has_changed_fails_by_name_and_the_others_are_scored(cli, board, cards, test_data):
    add_corpus("emodb", test_data / "speech/emodb")
    put_model(board, "mel", tasks=["ravdess"])
    ran = cli("leaderboard", "fill", "--suite", "open")
    assert ran.status == 2 and "mel on emodb: its weights or settings are no longer those" in ran.err
    assert [path.parent.name for path in board.glob("results/*/emodb.*")] == ["mfcc"]


def test_a_model_is_finished_before_the_next_the_cheapest_first_and_one_of_unknown_cost_last(
    board, cards, test_data, monkeypatch
):
    add_corpus("emodb", test_data / "speech/emodb")
    monkeypatch.setattr(gaps, "why_unavailable", lambda model: None)
    put_model(board, "dear", tasks=["emodb", "emodb-noise", "emodb-room"], gflop=100)
    put_model(board, "cheap", tasks=["cafe"], gflop=1)
    cheap, dear, mel = gaps.find_gaps(board, ["open", "robustness"], ["mel", "dear", "cheap"])
    assert (cheap.model, dear.model, mel.model, mel.teraflop) == ("cheap", "dear", "mel", None)
    # EmoDB lasts 1,487 s. The telephone's task encodes it clean and degraded, and all four tasks share the clean clips.
    assert dear.teraflop == pytest.approx(2 * 14.87, abs=0.01)
    assert cheap.audio_seconds == pytest.approx(4 * 1487, abs=2)


def test_a_new_corpus_is_costed_from_its_copy_where_its_card_gives_no_length(board, test_data, monkeypatch):
    add_corpus("emodb", test_data / "speech/emodb")
    monkeypatch.setattr(gaps, "load_card", lambda name: load_card(name).model_copy(update={"expected": Expected()}))
    put_model(board, "mel", tasks=["cafe"], gflop=100)
    assert gaps.find_gaps(board, ["open"])[0].teraflop == pytest.approx(14.87, abs=0.01)


def test_a_hub_model_whose_weights_are_listed_and_refused_is_not_called_ready(cli, board, hub, test_data, tmp_path):
    add_corpus("emodb", test_data / "speech/emodb")
    save_model(tmp_path / "model")
    hub.push("lab/m", tmp_path / "model")
    put_card(board, "lab/m")
    assert "and 1 can be scored" in cli("leaderboard", "fill", "--suite", "open", "--dry-run").out
    hub.withheld.add("model.safetensors")
    plan = cli("leaderboard", "fill", "--suite", "open", "--dry-run").out
    assert "and 0 can be scored" in plan and "need the weights of lab/m: lab/m is a gated model" in plan
    assert "model.safetensors" not in hub.sent


def test_a_wrong_model_or_board_is_named(cli, cards, tmp_path):
    assert "Did you mean 'mfcc'?" in cli("leaderboard", "fill", "--model", "mfc").err
    assert "is not a leaderboard folder" in cli("leaderboard", "fill", "--out", tmp_path).err
