import re
import shlex
import threading
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from scipy import stats

from ressenti.leaderboard.site.charts import detail
from ressenti.leaderboard.site.groups import breakdowns
from ressenti.leaderboard.site.repository import web_address
from ressenti.leaderboard.site.serve import serving
from ressenti.results.schema import Listeners
from ressenti.tasks.suites import load_suite
from tests.support.boards import private_task, put, put_card, put_model, simulated


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_link_leads_to_a_file_and_nothing_is_loaded_from_outside(site):
    pages = list(site.rglob("*.html"))
    assert len(list(site.glob("models/*.html"))) == 6
    for page in pages:
        for tag, address in re.findall(r'<(\w+)[^<>]* (?:href|src)="([^"]*)"', page.read_text()):
            parts = urlsplit(unescape(address))
            assert (tag, parts.scheme) == ("a", "https") or (page.parent / (parts.path or page.name)).is_file(), address


def test_a_tasks_page_has_its_credit_folds_and_published_figures_apart(site):
    ours, published = (site / "tasks/ravdess.html").read_text().split('id="published"')
    assert all(fact in ours for fact in ("Livingstone", "CC BY-NC-SA 4.0", "01 11 20 21", "corpus fetch ravdess"))
    assert "75.32" in published and "EmoBox" in published and "EmoBox" not in ours


def test_a_models_page_gives_the_command_that_reproduces_it(site):
    page = (site / "models/lab--giant.html").read_text()
    assert "ressenti evaluate lab/giant --task emodb --protocol linear<" in page
    assert page.count("<polyline") == page.count('class="confusion"') == page.count("a gap of") == 3


def test_a_name_in_that_command_is_one_word_and_a_source_is_never_an_option(cli, tmp_path):
    name = "a b; $(echo c) 'd'"
    put(tmp_path / "results", simulated(name, source="--out=/x"))
    cli("leaderboard", "build", "--results", tmp_path / "results", "--out", tmp_path / "site")
    (page,) = (tmp_path / "site/models").iterdir()
    words = shlex.split(unescape(re.search("<code>(ressenti evaluate.*)</code>", page.read_text())[1]))
    assert (words[2], words[-2:]) == ("PATH_TO_MODEL", ["--name", name])


def test_the_gap_between_women_and_men_is_welchs_test_where_speakers_weigh_equally():
    result = simulated("m", private_task("mine", "value"), metric="mae", speakers=14)
    result = result.model_copy(update={"cross_validated": False})
    errors = np.array([total / count for count, total, _ in result.statistics[0]])
    women, men = detail(result).by_sex
    welch = stats.ttest_ind(errors[0::2], errors[1::2], equal_var=False)
    assert (women - men).p() == pytest.approx(welch.pvalue)
    assert (women - men).interval() == pytest.approx(tuple(welch.confidence_interval()))


def test_one_bad_file_is_named_and_leaves_the_previous_site(cli, public, tmp_path):
    put_model(public, "m")
    site = tmp_path / "site"
    assert cli("leaderboard", "build", "--out", site).status == 0
    before = contents(site)
    for bad in (public / "results/m/emodb.linear.json", public / "models/m.yaml"):
        good = bad.read_text()
        bad.write_text(good[:30])
        ran = cli("leaderboard", "build", "--out", site)
        assert ran.status == 2 and str(bad) in ran.err and contents(site) == before
        bad.write_text(good)


def test_a_build_never_deletes_what_it_did_not_write(cli, public, tmp_path):
    site = tmp_path / "site"
    assert cli("leaderboard", "build", "--out", site).status == 0
    (site / "static/notes.txt").write_text("mine")
    for out in (site, tmp_path, site / "static/notes.txt"):
        before = contents(site)
        ran = cli("leaderboard", "build", "--out", out)
        assert ran.status == 2 and "Give --out a" in ran.err and contents(site) == before


def test_results_without_cards_build_a_marked_site_even_inside_their_own_folder(cli, tmp_path):
    put(tmp_path, simulated("M", "demo"), simulated("m", "demo"), simulated("m", private_task("calls", "continuous")))
    site = tmp_path / "site"
    for _ in range(2):
        assert cli("leaderboard", "build", "--results", tmp_path, "--out", site).status == 0
    assert len({page.name.lower() for page in site.glob("models/*")}) == 2
    assert ">synthetic<" in (site / "tasks/demo.html").read_text()
    assert ">private<" in (site / "index.html").read_text()
    assert str(tmp_path).encode() not in b"".join(contents(site).values())
    assert cli("leaderboard", "build", "--public", "--results", tmp_path, "--out", site).status == 2


def test_serve_answers_on_loopback_and_serves_only_a_built_site(cli, varied, tmp_path):
    with serving(None, [varied], False, "127.0.0.1", 0) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.request("GET", "/")
        assert b"lab/giant" in connection.getresponse().read()
        ran = cli("leaderboard", "serve", "--results", varied, "--port", server.server_port)
        assert ran.status == 2 and f"cannot listen on 127.0.0.1:{server.server_port}" in ran.err
    assert "not a built site" in cli("leaderboard", "serve", tmp_path).err


def test_the_front_page_links_each_complete_suite_and_lists_unscored_models(cli, public, tmp_path):
    tasks = ["emodb", "ravdess", *load_suite("robustness").tasks]
    put_model(public, "openai/whisper-base+unpadded", tasks=tasks, source="openai/whisper-base+unpadded", revision="ab")
    put_card(public, "lab/waiting", url="https://example.org/waiting")
    site = tmp_path / "site"
    assert cli("leaderboard", "build", "--out", site).status == 0
    assert "Not yet scored: lab/waiting." in cli("leaderboard", "show").out
    front, (page,) = (site / "index.html").read_text(), (site / "models").iterdir()
    assert "?suite=robustness" in front and "?suite=transfer" not in front
    assert re.search(r'id="unscored".*"https://example.org/waiting"[^>]*>lab/waiting<', front, re.DOTALL)
    assert "not the model as published" in page.read_text()
    assert "ressenti evaluate openai/whisper-base+unpadded@ab --task emodb --protocol linear<" in page.read_text()
    assert "fitted on ased, emotale, nemo, ravdess, turev" in (site / "tasks/transfer-emodb.html").read_text()


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@example.org:lab/ressenti.git\n", "https://example.org/lab/ressenti"),
        ("ssh://git@example.org:2222/lab/ressenti", "https://example.org/lab/ressenti"),
        ("https://me:secret@example.org/lab/ressenti.git", "https://example.org/lab/ressenti"),
        ("/home/me/ressenti", None),
        ("javascript:alert(1)", None),
    ],
)
def test_a_remote_gives_its_page_and_never_a_token_or_a_folder(remote, address):
    assert web_address(remote) == address


def test_the_site_names_its_repository_and_says_how_to_submit_and_to_get_a_corpus(varied, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://example.org")
    monkeypatch.setenv("GITHUB_REPOSITORY", "lab/ressenti")
    site = tmp_path / "site"
    assert cli("leaderboard", "build", "--results", varied, "--out", site).status == 0
    submit, front = (site / "submit.html").read_text(), (site / "index.html").read_text()
    assert "git clone https://example.org/lab/ressenti" in submit and "ressenti/blob/main/docs/submitting.md" in submit
    assert "author = {{The Ressenti authors}}," in front and "{https://example.org/lab/ressenti}," in front
    assert "ressenti corpus add mosei PATH --folds FILE" in (site / "tasks/mosei.html").read_text()
    for task in ("allosat", "gemep", "iemocap", "recola-arousal", "sewa-arousal"):
        assert '<dt>Ask at</dt><dd><a href="https://' in (site / f"tasks/{task}.html").read_text()
    for task, other in {"iemocap": "CaFE", "allosat": "SEWA"}.items():
        published = (site / f"tasks/{task}.html").read_text().partition('id="published"')[2].partition("</main>")[0]
        assert published and other not in published and "RECOLA" not in published


def test_a_transfer_page_fetches_every_corpus_with_the_command_that_submit_installs(site):
    assert (
        "ressenti corpus fetch emodb ased emotale nemo ravdess turev\n"
        in (site / "tasks/transfer-emodb.html").read_text()
    )
    assert "source .venv/bin/activate" in (site / "submit.html").read_text()


def text_of(page, start, end):
    part = page.read_text(encoding="utf-8").partition(start)[2].partition(end)[0]
    return " ".join(unescape(re.sub("<[^>]*>", " ", part)).split())


def test_a_successor_leads_the_site_and_the_models_that_it_lacks_keep_their_earlier_scores(
    cli, public, tmp_path, monkeypatch
):
    (suites := tmp_path / "mine/benchmark/suites").mkdir(parents=True)
    monkeypatch.setenv("RESSENTI_PATH", str(tmp_path / "mine"))
    for name, tasks in {"multilingual": "emodb", "transfer": "cafe", "transfer-2": "gemep"}.items():
        (suites / f"{name}.yaml").write_text(f"tasks: [{tasks}]")
    (suites / "multilingual-2.yaml").write_text("extends: multilingual\ntasks: [ravdess]")
    (public / "board.yaml").write_text("first_view: multilingual-2")
    put_model(public, "big", 0.9, ["emodb", "cafe"])
    assert re.search(r"^1 +big ", cli("leaderboard", "show").out, re.MULTILINE)  # until a model completes the successor
    put_model(public, "small", 0.3, ["emodb", "ravdess"])
    said = "big is ranked on multilingual and not yet scored on all of multilingual-2."
    assert said in cli("leaderboard", "show").out
    assert said not in cli("leaderboard", "show", "--suite", "multilingual").out
    site = tmp_path / "site"
    assert cli("leaderboard", "build", "--out", site).status == 0
    assert text_of(site / "index.html", 'data-backlog="multilingual-2">', "</p>").startswith(said)
    rows = text_of(site / "index.html", "<tbody>", "</tbody>")
    assert re.fullmatch(r"big not scored \S+ on multilingual \S+ rank 1 of 1 small \S+ rank 1 of 1 not scored", rows)
    standings = text_of(site / "models/big.html", "<tbody>", "</tbody>")
    assert re.match(r"multilingual-2 Not scored on RAVDESS\. multilingual 1 of 2 .* transfer 1 of 1", standings)


def test_the_cost_of_degraded_speech_leaves_out_a_model_that_was_pretrained_on_it(cli, public, tmp_path, monkeypatch):
    (suites := tmp_path / "mine/benchmark/suites").mkdir(parents=True)
    monkeypatch.setenv("RESSENTI_PATH", str(tmp_path / "mine"))
    for name, tasks in {"multilingual": "cafe", "robustness": "emodb-telephone"}.items():
        (suites / f"{name}.yaml").write_text(f"tasks: [{tasks}]")
    put_model(public, "clean", 0.5, ["cafe", "emodb", "emodb-telephone"])
    put_model(public, "seen", 0.9, ["cafe", "emodb", "emodb-telephone"], {"data": ["EmoDB"]})
    assert cli("leaderboard", "build", "--out", tmp_path / "site").status == 0
    assert "seen" in text_of(tmp_path / "site/index.html", "<tbody>", "</tbody>").split()
    assert re.fullmatch(r".*Telephone clean \S+", text_of(tmp_path / "site/index.html", 'id="losses"', "</table>"))


def test_listeners_are_a_reference_on_the_tasks_page_and_in_no_ranking(cli, tmp_path):
    result = simulated("m", private_task("calls"))
    single, plurality = [2, 1, 1, 1, 2, 1, 1, 1, 2], [3, 1, 0, 0, 3, 1, 1, 0, 3]  # recalls of 2 and 3 in 4
    listeners = Listeners(credit="nine <b>students", single=[single] * 8, plurality=[plurality] * 8)
    put(tmp_path / "results", result.model_copy(update={"listeners": listeners}))
    assert cli("leaderboard", "build", "--results", tmp_path / "results", "--out", tmp_path / "site").status == 0
    page = tmp_path / "site/tasks/calls.html"
    said = text_of(page, 'id="listeners"', "</section>")
    assert re.search(r"One listener 50\.0 .*plurality 75\.0 .*can beat a listener.*Rated by nine <b>students\.", said)
    assert "listener" not in text_of(page, "<tbody>", "</tbody>").lower()


def test_a_models_page_gives_each_groups_score_and_welchs_test_of_a_gap(cli, tmp_path):
    result = simulated("m", private_task("mine", "value"), metric="mae", speakers=14)
    ages = ["young"] * 6 + ["old"] * 8
    units = [
        unit.model_copy(update={"attributes": unit.attributes | {"age": age, "town": f"t{place % 4}"}})
        for place, (unit, age) in enumerate(zip(result.units, ages, strict=True))
    ]
    assert breakdowns(result) == []
    result = result.model_copy(update={"units": tuple(units)})
    errors = np.array([total / count for count, total, _ in result.statistics[0]])
    age, sex = breakdowns(result.model_copy(update={"cross_validated": False}))  # no town has five speakers
    assert age.gaps["old", "young"].p == pytest.approx(stats.ttest_ind(errors[6:], errors[:6], equal_var=False).pvalue)
    assert [group.speakers for group in sex.groups] == [7, 7]
    put(tmp_path / "results", result)
    assert cli("leaderboard", "build", "--results", tmp_path / "results", "--out", tmp_path / "site").status == 0
    said = text_of(tmp_path / "site/models/m.html", 'id="groups"', "</section>")
    assert f"old 8 speakers {errors[6:].mean():.3f}" in said and f"young 6 speakers {errors[:6].mean():.3f}" in said
