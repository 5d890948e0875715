"""Writing the site."""

import datetime
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ressenti.base.errors import InputError
from ressenti.base.files import whole_folder
from ressenti.base.progress import progress
from ressenti.base.text import printable
from ressenti.corpora.cards import Card
from ressenti.leaderboard import downloads
from ressenti.leaderboard.board import Board, BoardTask, Entry, Model
from ressenti.leaderboard.cards import is_link
from ressenti.leaderboard.languages import NAMES, languages_text
from ressenti.leaderboard.latex import ranking_latex
from ressenti.leaderboard.layout import SITE_MARK
from ressenti.leaderboard.overview import QUESTIONS, Question, SuiteRanking, answers, overview
from ressenti.leaderboard.ranking import Ranking, View, first_view, rank
from ressenti.leaderboard.site import charts, payload
from ressenti.leaderboard.site.groups import breakdowns
from ressenti.leaderboard.site.repository import repository_address
from ressenti.leaderboard.successors import backlog, versions
from ressenti.models.names import UNPADDED, is_public_name, pinned
from ressenti.results.estimates import other_scores, transfer_correlation
from ressenti.results.listeners import WHY_A_PROBE_CAN_WIN, listeners_scores
from ressenti.results.schema import Result
from ressenti.stats import wording
from ressenti.stats.corrections import CROSS_VALIDATION, MANY_SPEAKERS, MANY_SPEAKERS_UAR
from ressenti.tasks.protocols import RANKED

HERE = Path(__file__).parent


def command(*words: str) -> str:
    """Return a line that is safe to paste into a shell, whatever the names in it."""
    return shlex.join(map(printable, words))


def reproduce(model: Model, entry: Entry) -> str:
    """Return the command that gives a result again."""
    result = entry.result
    source = result.model.source if is_public_name(result.model.source) else None
    public = source or (result.model.name if model.weights else None)
    words = ["ressenti", "evaluate", pinned(source, result.model.revision) if source else public or "PATH_TO_MODEL"]
    words += ["--task", "PATH_TO_TASK" if result.task.private else result.task.name, "--protocol", result.protocol.name]
    if result.model.name != public:
        words += ["--name", result.model.name]
    if result.precision != "float32":
        words += ["--precision", result.precision]
    return command(*words)


def _axes(ranking: Ranking) -> list[charts.Axis]:
    """One for the suite score, then one per task."""
    suite = [value for row in ranking.rows if row.suite for value in (row.suite.value, *(row.interval or ()))]
    columns = ([row.entries[index] for row in ranking.rows] for index in range(len(ranking.tasks)))
    tasks = ([value for entry in column if entry for value in charts.drawn(entry)] for column in columns)
    return [charts.column_axis(values) for values in (suite, *tasks)]


def _tested_languages(questions: Sequence[Question]) -> str:
    codes = {code for question in questions for task in question.newest.ranking.tasks for code in task.languages}
    return ", ".join(sorted(NAMES.get(code, code) for code in codes))


def _corpus_cards(tasks: Iterable[BoardTask]) -> list[Card]:
    """The cards of all the corpora that some tasks need, including those that they are only fitted on."""
    declared = (task.declared for task in tasks if task.declared)
    return list({card.name: card for task in declared for card in (task.card, *task.training_cards)}.values())


def _rated(rankings: Sequence[Ranking]) -> Result | None:
    """A result that holds the listeners' answers, which are the same in all of a ranking's. Only the first is read."""
    entries = (entry for ranking in rankings[:1] for row in ranking.rows for entry in row.entries if entry)
    return next((entry.result for entry in entries if entry.result.listeners), None)


def _standings(ranking: Ranking, suites: Sequence[SuiteRanking]) -> list[tuple[str, Ranking, charts.Axis]]:
    """The rankings that a model's page opens with, by name: the first view if it is no suite, then each suite."""
    named = [(answer.suite.name, answer.ranking) for answer in suites]
    if all(one.link != ranking.link for _, one in named):
        named.insert(0, ("First view", ranking))
    return [(name, one, _axes(one)[0]) for name, one in named]


def _credit(card: Card) -> str:
    return f"{card.aliases[0] if card.aliases else card.title}: {card.credit}, {card.licence}"


def _environment(board: Board) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    helpers = [wording.percent, wording.score_text, wording.p_text, wording.p_value, wording.rank_text]
    helpers += [wording.count_text, wording.hours_text]
    helpers += [languages_text, payload.summary, command, reproduce, is_link, _axes]
    helpers += [charts.chart_axis, charts.detail, charts.drawn, _corpus_cards, _rated, _tested_languages]
    helpers += [breakdowns, charts.learning_curves, listeners_scores, other_scores, transfer_correlation]
    environment.globals |= {helper.__name__.lstrip("_"): helper for helper in helpers}
    cards = [declared.card for name in board.scored() if (declared := board.tasks[name].declared)]
    environment.globals |= {
        "credits": list(dict.fromkeys(_credit(card) for card in cards if card.credit)),
        "board": board,
        "repository": repository_address(),
        "any_french": any("fr" in board.tasks[name].languages for name in board.scored()),
        "ranked_protocol": RANKED,
        "scored": board.scored(),
        "pages": {model.name: model.page for model in board.models},
        "factors": CROSS_VALIDATION,
        "many_speakers": MANY_SPEAKERS,
        "many_speakers_uar": MANY_SPEAKERS_UAR,
        "why_a_probe_can_win": WHY_A_PROBE_CAN_WIN,
        "unpadded": UNPADDED,
        "metrics": wording.METRIC_NAMES,
        "local": any(entry.local for model in board.models for own in model.entries.values() for entry in own.values()),
        "version": version("ressenti"),
        "today": datetime.date.today(),
    }
    return environment


def _files(board: Board) -> Iterator[tuple[str, str]]:
    environment = _environment(board)

    def page(template: str, root: str = "", **values: object) -> str:
        return re.sub(r"\n\s+<", "\n<", environment.get_template(f"{template}.html").render(root=root, **values))

    view = first_view(board)
    ranking = rank(board, view)
    suites = answers(board)
    questions = overview(board, suites)
    backlogs = [behind for answer in suites if (behind := backlog(board, answer.ranking))]
    yield "index.html", page("index", ranking=ranking, overview=questions, suites=suites, backlogs=backlogs)
    asked = [found[0] for name in QUESTIONS if (found := versions(board, name))]
    corpora = _corpus_cards(board.tasks[task] for suite in asked for task in suite.tasks)
    yield "submit.html", page("submit", suites=asked, corpora=corpora)
    for name in ("tasks", "compare", "method"):
        yield f"{name}.html", page(name)
    yield "data/board.js", payload.board_script(board, view)
    yield "data/shifts.js", payload.shifts_script(board)
    yield "data/ranking.csv", downloads.ranking_csv(ranking)
    yield "data/ranking.json", downloads.ranking_json(ranking)
    yield "data/ranking.tex", ranking_latex(ranking)
    yield "data/results.csv", downloads.results_csv(board)
    by_task = {(one, task): rank(board, View(one, (task,))) for one in board.protocols for task in board.tasks}
    for task in board.tasks.values():
        rankings = [by_task[protocol, task.name] for protocol in board.protocols]
        yield f"tasks/{task.page}", page("task", "../", task=task, rankings=[one for one in rankings if one.rows])
    standings = _standings(ranking, suites)
    same_weights = defaultdict(list)
    for model in board.models:
        same_weights[model.info.digest].append(model)
    with progress("Writing pages", len(board.models), "models") as bar:
        for model in board.models:
            twins = [other for other in same_weights[model.info.digest] if other is not model]
            values = {"model": model, "standings": standings, "by_task": by_task, "twins": twins}
            yield f"models/{model.page}", page("model", "../", **values)
            bar.update()


def _check_ours(out: Path) -> None:
    """A build replaces the whole folder, so that folder must hold nothing but an earlier build."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    mark = out / SITE_MARK
    ours = {SITE_MARK, *mark.read_text(encoding="utf-8").splitlines()} if mark.is_file() else set()
    for path in out.rglob("*"):
        name = path.relative_to(out).as_posix()
        if (path.is_symlink() or not path.is_dir()) and name not in ours and path.name != ".DS_Store":
            raise InputError(
                f"{out} holds {name}, which `leaderboard build` did not write, and a build replaces the whole folder. "
                "Give --out a new folder, or move that file away."
            )


def build_site(board: Board, out: Path) -> Path:
    """Write the site and return its front page. The previous one stays in place until the new one is complete."""
    _check_ours(out)
    with whole_folder(out) as site:
        shutil.copytree(HERE / "static", site / "static", copy_function=shutil.copyfile)
        for name, text in _files(board):
            (site / name).parent.mkdir(exist_ok=True)
            (site / name).write_text(text, encoding="utf-8", newline="\n", errors="replace")
        written = sorted(path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file())
        (site / SITE_MARK).write_text("\n".join(written) + "\n", encoding="utf-8")
    return out / "index.html"
