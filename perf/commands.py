"""The CPU time of every command and of its Python call, on a small input and on one ten times its size.

    python perf/commands.py [STEP ...] [--clips N] [--json]

The clips are generated, last 1 s each, and go through `mel`, so that the time is the program's and not a model's.
A command's time includes its start-up, and a Python call's leaves out its imports. Later steps read what earlier ones
wrote. `demo` is in perf/demo.py. Needs Unix.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import soundfile
from harness import argument_parser, show, timed

import ressenti
from ressenti.audio.decoding import RATE
from ressenti.encoders.agreement import buzz
from ressenti.pretrain.fairseq.install import ensure_fairseq

STUDY = "study: speakers\ntask: table.csv\nmodel: mel\ntraining: {epochs: 1, seeds: [0]}\npool_seconds: 0.2\n"
STEPS: dict[str, tuple[str, Callable[[], object] | None]] = {
    "doctor": ("doctor", None),
    "corpus list": ("corpus list", None),
    "task check": ("task check table.csv", None),
    "evaluate": ("evaluate mel --task table.csv --out a", lambda: ressenti.evaluate("mel", "table.csv", out="a")),
    "evaluate, cached": (
        "evaluate mel --task table.csv --out b",
        lambda: ressenti.evaluate("mel", "table.csv", out="b"),
    ),
    "compare": ("compare a/mel b/mel", lambda: ressenti.compare("a/mel", "b/mel")),
    "compare --by": ("compare a/mel b/mel --by sex", lambda: ressenti.compare("a/mel", "b/mel", by="sex")),
    "evaluate --shots": (
        "evaluate mel --task table.csv --shots 5 --out c",
        lambda: ressenti.evaluate("mel", "table.csv", shots=5, out="c"),
    ),
    "superb": ("evaluate mel --task table.csv --protocol superb --out c", None),
    "verify": ("verify a", None),
    "leaderboard show": ("leaderboard show --results a", None),
    "leaderboard build": ("leaderboard build --results a --out site", None),
    "cache": ("cache", None),
    "extract": ("extract mel sound --out arrays", lambda: ressenti.extract("mel", "sound", "arrays")),
    "fit": ("fit mel --task table.csv --out fitted", lambda: ressenti.fit("mel", "table.csv", "fitted")),
    "predict": ("predict fitted sound", lambda: ressenti.predict("fitted", "sound")),
    "fit --adapt": ("fit fitted --adapt sound --out adapted", None),
    "study": ("study study.yaml --out report", lambda: ressenti.run_study("study.yaml", out="report")),
    "pretrain": (
        "pretrain tiny --data sound --out run --updates 2",
        lambda: ressenti.run_recipe("tiny", "run", data=["sound"], updates=2),
    ),
    "export": ("export run exported", lambda: ressenti.export("run", "exported")),
}


def write_inputs(folder: Path, clips: int) -> None:
    """20 speakers and four classes, which differ in loudness."""
    rows = ["path,speaker,sex,label"]
    for index in range(clips):
        speaker = f"s{index % 20}"
        label = index // 20 % 4
        path = Path("sound", speaker, f"{index}.wav")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / path, buzz(1, index) * (1 + label), RATE)
        rows.append(f"{path},{speaker},{'FM'[index % 2]},class{label}")
    (folder / "table.csv").write_text("\n".join(rows))
    (folder / "study.yaml").write_text(STUDY)


def command(line: str) -> Callable[[], None]:
    def run() -> None:
        ran = subprocess.run([sys.executable, "-m", "ressenti", *shlex.split(line)], capture_output=True, text=True)
        if ran.returncode:
            sys.exit(f"ressenti {line} failed:\n{ran.stderr}")

    return run


def measure(steps: dict[str, Callable[[], object]], clips: int) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        patch.dict(os.environ, RESSENTI_HOME=f"{scratch}/home"),
    ):
        write_inputs(Path(scratch), clips)
        with redirect_stdout(sys.stderr):
            return {name: timed(step).cpu for name, step in steps.items()}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("steps", nargs="*", help=f"by default, all of: {'; '.join(STEPS)}")
    parser.add_argument("--clips", type=int, default=200, help="in the small input")
    options = parser.parse_args()
    chosen = {name: STEPS[name] for name in options.steps or STEPS}
    if "pretrain" in chosen:
        ensure_fairseq()  # from the real home, so that no scratch one installs it again

        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    for name in ressenti.__all__:
        getattr(ressenti, name)
    ways = {
        "command": {name: command(line) for name, (line, _) in chosen.items()},
        "Python": {name: call for name, (_, call) in chosen.items() if call},
    }
    sizes = options.clips, 10 * options.clips
    cpu_seconds = {f"{way}, {clips} clips": measure(steps, clips) for way, steps in ways.items() for clips in sizes}
    show(cpu_seconds, options.json)


if __name__ == "__main__":
    main()
