import pytest

from ressenti.encoders.baselines import BASELINES
from tests.support.studies import Raw, write_study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Run a study with these settings, and return its report. Pictures are slow, and tested on their own."""
    from ressenti.studies import runner
    from ressenti.studies.kinds import across, transcripts

    monkeypatch.setitem(BASELINES, "raw", Raw)
    for module, name in [(runner, "draw_section"), (across, "draw_grids"), (transcripts, "draw_grids")]:
        monkeypatch.setattr(module, name, lambda *_: None)
    return lambda again=False, **settings: runner.run_study(write_study(tmp_path, **settings), again=again)[0]
