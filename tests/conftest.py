import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from ressenti.cli.main import main


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own state or declarations."""
    monkeypatch.setenv("RESSENTI_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("RESSENTI_PATH", raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def test_data():
    if not os.environ.get("RESSENTI_TEST_DATA"):
        pytest.skip("needs real speech or fairseq's reference outputs: set RESSENTI_TEST_DATA")
    return Path(os.environ["RESSENTI_TEST_DATA"]).resolve()


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code or 0, *capsys.readouterr())

    return run
