import pytest

from ressenti.leaderboard import layout


@pytest.fixture(autouse=True)
def board(tmp_path, monkeypatch):
    """The user works in a checkout whose board is empty."""
    board = tmp_path / "checkout" / "leaderboard"
    (board / "results").mkdir(parents=True)
    monkeypatch.setattr(layout, "public_board", lambda: board)
    monkeypatch.chdir(board.parent)
    return board
