import pytest

from tests.support.pretraining import babble_folder, fairseq

__all__ = ["fairseq"]


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """Not at 16 kHz, so that resampling is part of every run."""
    return babble_folder(tmp_path_factory.mktemp("audio") / "babble", rate=22_050)
