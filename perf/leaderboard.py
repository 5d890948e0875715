"""How quick the site is, to build and to use, with many models. Run from the checkout: python -m perf.leaderboard

The results are simulated. Each step is set beside a floor measured in the same run: the build beside parsing its
JSON and nothing else, and ranking in the browser beside ranking in NumPy.
"""

import argparse
import json
import resource
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from ressenti.leaderboard.loading import load_board
from ressenti.leaderboard.ranking import first_view, rank
from ressenti.leaderboard.site.build import build_site
from tests.support.boards import catalogue, private_task, put, put_card, simulated
from tests.support.browser import chromium

# Corpora that are not pinned yet would be unranked, and so too cheap. Private tasks of their size stand in for them.
SPEAKERS = {"recola": 9, "allosat": 60, "sewa": 7, "gemep": 10, "iemocap": 5, "mosei": 200}
ACTIONS = {
    "change tasks": "$('.chips label:not([hidden]) input').click()",
    "sort": "$('[data-key=model]').click()",
    "search": "$('[name=q]').value = 'model'; $('[name=q]').dispatchEvent(new Event('input', {bubbles: true}))",
}


def simulate(board, models, suite):
    chance = np.random.default_rng(0)
    for index in range(models):
        name, size = f"lab-{index % 40}/model-{index}", chance.uniform(6.5, 9)
        quality = float(np.clip(0.2 * size - 1 + chance.normal(0, 0.08), 0.05, 0.95))
        model = {"parameters": int(10**size), "layers": 13, "gflop": 10 ** (size - 6)}
        put_card(board, name, data=[{"name": "Speech", "language": "fr", "hours": round(10 ** chance.uniform(2, 5))}])
        for task in next(one for one in catalogue().suites if one.name == suite).tasks:
            declared, options = catalogue().tasks[task], {}
            if not declared.pinned:
                spec = declared.spec
                task = private_task(f"{task}-like", spec.kind, spec.corpus)
                options = {"metric": spec.metric, "speakers": SPEAKERS[spec.corpus]}
            put(board / "results", simulated(name, task, quality, **options, **model))


def cpu(work):
    start = time.process_time()
    return work(), time.process_time() - start


def in_browser(front):
    """Seconds of the page's own thread, script and layout together, which other processes do not lengthen."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy():
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            return next(
                m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"
            )

        def timed(script):
            before = busy()
            page.evaluate(script)
            return busy() - before

        page.goto(front.as_uri(), timeout=0)
        found = {"open": busy(), "rank": timed("void rank(readView(new URLSearchParams()))")}
        found |= {name: statistics.median(timed(script) for _ in range(4)) for name, script in ACTIONS.items()}
        return found | {"show all rows": timed("$('#more').click()")}


def measure(folder, models, suite):
    results, site = folder / "leaderboard", folder / "site"
    if not results.is_dir():
        simulate(results, models, suite)
    files = list(results.rglob("*.json"))
    _, parse = cpu(lambda: sum(len(json.loads(file.read_bytes())) for file in files))
    board, read = cpu(lambda: load_board([results]))
    ranking, ranked = cpu(lambda: rank(board, first_view(board)))
    front, write = cpu(lambda: build_site(board, site))
    browser = in_browser(front)
    return {
        "size": {"ranked models": sum(bool(row.ranks) for row in ranking.rows), "results": len(files)},
        "python seconds": {"parse JSON alone": parse, "read and check": read, "rank": ranked, "write pages": write},
        "browser seconds": browser,
        "megabytes": {
            "front page and its data": (front.stat().st_size + (site / "data/board.js").stat().st_size) / 1e6,
            "peak memory of the build": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        },
        "ratio": {"build to parsing": (read + write) / parse, "browser to NumPy ranking": browser["rank"] / ranked},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=500)
    parser.add_argument("--suite", default="battery")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep, or reuse, the board and its site")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report = measure((options.keep or Path(scratch)).absolute(), options.models, options.suite)
    if options.json:
        print(json.dumps(report))
    else:
        for group, figures in report.items():
            print(group, *(f"  {name:<28}{value:.4g}" for name, value in figures.items()), sep="\n")
