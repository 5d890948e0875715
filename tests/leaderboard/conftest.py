import pytest

from ressenti.leaderboard import layout
from ressenti.leaderboard.loading import load_board
from ressenti.leaderboard.site.build import build_site
from tests.support.boards import varied_board
from tests.support.browser import NoChromium, chromium


@pytest.fixture
def public(tmp_path, monkeypatch):
    """An empty public board in place of the committed one."""
    board = tmp_path / "checkout" / "leaderboard"
    (board / "results").mkdir(parents=True)
    monkeypatch.setattr(layout, "public_board", lambda: board)
    return board


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """Shared between tests, so never changed."""
    return varied_board(tmp_path_factory.mktemp("varied") / "leaderboard")


@pytest.fixture(scope="session")
def site(varied):
    return build_site(load_board([varied]), varied.parent / "site").parent


@pytest.fixture(scope="module")
def browser():
    try:
        with chromium() as started:
            yield started
    except NoChromium as missing:
        pytest.skip(str(missing))


@pytest.fixture
def visit(browser):
    """Open a page. The test fails on any console error, dialog, or request that leaves the site."""
    faults, contexts = [], []

    def open_page(site, path="index.html", **options):
        root = site if isinstance(site, str) else site.as_uri()
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith((root, "blob:")) or faults.append(request.url))
        page.goto(f"{root}/{path}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
