"""Do our loss curves, in float32 and in bfloat16, follow stock fairseq's?

    python perf/pretrain_curves.py AUDIO_FOLDER [--json]

All train from the same initial weights on the same batches. A seed changes the weights, the batches and all noise.
A processor without bfloat16 emulates it, slowly.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import argument_parser, show
from pretrainers import GPU, SHIPPED, Ours, Stock, hardware, settings_of, write_speech
from scipy import stats

WINDOWS = 8


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--recipe", default="small" if GPU else "tiny")
    parser.add_argument("--updates", type=int, default=240)
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    settings = settings_of(given.recipe, given.updates, [])
    trainers = {
        "stock": (Stock, SHIPPED["stock"]),
        "float32": (Ours, "float32"),
        "bfloat16": (Ours, "bfloat16"),
    }
    curves = {who: [] for who in trainers}
    with tempfile.TemporaryDirectory() as scratch:
        speech = write_speech(given.audio, Path(scratch) / "speech", settings["task"]["max_sample_size"], seconds=900)
        for seed in range(1, given.seeds + 1):
            draws = speech.draws(given.updates, settings["dataset"]["max_tokens"], seed)
            for who, (kind, precision) in trainers.items():
                # Far apart, since fairseq adds the update's number to the seed.
                trainer = kind(given.recipe, speech, precision, given.updates, [f"common.seed={seed * 100_000}"])
                losses = [loss() for loss in trainer.train(draws)]
                curves[who].append([window.mean() for window in np.array_split(losses, WINDOWS)])
                print(f"seed {seed}, {who}: {np.round(curves[who][-1], 3)}", file=sys.stderr)
    stock = np.array(curves.pop("stock"))
    report = {"stock's mean loss by window": stock.mean(axis=0).round(3).tolist()}
    for precision, ours in curves.items():
        paired = stats.ttest_rel(np.mean(ours, axis=1), stock.mean(axis=1))
        report[f"{precision}, less stock"] = {
            "by window": (np.mean(ours, axis=0) - stock.mean(axis=0)).round(3).tolist(),
            "over the run": float(np.mean(ours) - stock.mean()),
            "its 95% interval over seeds": np.round(paired.confidence_interval(), 3).tolist(),
        }
    show(report | {"hardware": hardware()}, given.json)


if __name__ == "__main__":
    main()
