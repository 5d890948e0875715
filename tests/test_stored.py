"""Files that a release wrote, kept as they were. Never write them again: a later release must open them."""

import json
from pathlib import Path

import pytest

from ressenti.leaderboard.cards import read_card
from ressenti.models.record import read_record

RELEASES = Path(__file__).with_name("stored")
STORED = RELEASES / "0.1.0"


@pytest.mark.parametrize(("protocol", "score"), [("linear", 0.512), ("gru-64", 0.483)])
def test_results_verify_and_keep_their_scores(cli, protocol, score):
    assert cli("verify", STORED / "leaderboard").status == 0
    shown = cli("leaderboard", "show", "--results", STORED / "leaderboard", "--protocol", protocol, "--json")
    (row,) = json.loads(shown.out)["models"]
    assert row["ranks"] == [1, 1] and row["tasks"]["emodb"]["score"] == pytest.approx(score, abs=5e-4)


def test_a_card_and_a_pretraining_record_keep_their_data():
    card = read_card(STORED / "leaderboard/models/ressenti--small-french.yaml")
    record = read_record(STORED / "export")
    assert card.updates == record.updates == 7500
    assert round(60 * record.hours) == round(60 * sum(source.hours for source in card.data)) == 44


def test_a_board_with_a_first_view_and_results_of_transfer_and_robustness_verifies(cli):
    board = RELEASES / "0.2.0" / "leaderboard"
    assert cli("verify", board).status == 0
    tasks = ["--task=transfer-emodb", "--task=emodb-telephone"]
    (row,) = json.loads(cli("leaderboard", "show", "--results", board, *tasks, "--json").out)["models"]
    assert row["tasks"]["transfer-emodb"]["score"] == pytest.approx(0.316, abs=5e-4)


def test_a_board_with_listeners_and_few_labels_verifies(cli):
    board = RELEASES / "0.3.0" / "leaderboard"
    assert cli("verify", board).status == 0
    tasks = ["--task=geneva-valence", "--task=geneva-5-shot"]
    (row,) = json.loads(cli("leaderboard", "show", "--results", board, *tasks, "--json").out)["models"]
    scores = {name: task["score"] for name, task in row["tasks"].items()}
    assert scores == pytest.approx({"geneva-valence": 0.310, "geneva-5-shot": 0.438}, abs=5e-4)
