"""Pretraining speed beside stock fairseq, in audio seconds per second, loading included.

    python perf/pretrain.py [AUDIO_FOLDER] [--whole-batch] [--one-per-core] [--json]

As shipped, fairseq trains in float16 on a GPU and float32 on a CPU, and ours in bfloat16 where the hardware has it.
Both are compared in float32 too. Turns alternate, and the median round counts.

--one-per-core runs a single-threaded trainer on each core and adds their speeds. They exchange no gradients, so this is
the most that torchrun could give.
"""

import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import torch
from harness import argument_parser, clock, show, speed_ratios
from pretrainers import GPU, SHIPPED, SMALLER, Ours, Stock, hardware, settings_of, write_speech

from ressenti.audio.decoding import RATE

TIMED = {"base": 16, "small": 24} if GPU else {"base": 1, "small": 6}
WARM_UP = 4 if GPU else 1
"""Untimed updates that open each turn, while memory is taken and the loader's workers start."""


@cache
def trainer_of(who, recipe, speech, precision, changes):
    return {"stock": Stock, "ours": Ours}[who](recipe, speech, precision, changes=changes)


def speed(who, recipe, speech, precision, changes, draws):
    trainer = trainer_of(who, recipe, speech, precision, changes)
    for done, _ in enumerate(trainer.train(draws), 1):
        if done == WARM_UP:
            started = clock()
        elif done == len(draws):
            taken = clock().since(started)
    # With one thread, CPU time is the same measure, less what other programs took.
    seconds = taken.cpu if not GPU and torch.get_num_threads() == 1 else taken.wall
    return sum(len(draw.rows) * draw.samples for draw in draws[WARM_UP:]) / RATE / seconds


def measure(recipe, audio, scratch, given, processes):
    changes = () if given.whole_batch else tuple(SMALLER.get(recipe, ()))
    settings = settings_of(recipe, None, changes)
    speech = write_speech(audio, scratch / recipe, settings["task"]["max_sample_size"], seconds=300)
    speeds = {key: [] for key in [*SHIPPED.items(), *((who, "float32") for who in SHIPPED)]}
    for turn in range(0 if GPU else 1, given.rounds + 1):
        draws = speech.draws(WARM_UP + (TIMED[recipe] if turn else 2), settings["dataset"]["max_tokens"], turn)
        for who, precision in speeds:
            started = [one.submit(speed, who, recipe, speech, precision, changes, draws) for one in processes[who]]
            found = sum(one.result() for one in started)
            if turn:  # a GPU's first round plans kernels
                speeds[who, precision].append(found)
                print(f"{recipe}, round {turn}, {who} in {precision}: {found:.1f}", file=sys.stderr)

    def ratio(ours, stock):
        per_audio_second = {key: [1 / one for one in rounds] for key, rounds in speeds.items()}
        return speed_ratios(per_audio_second["ours", ours], {"stock fairseq": per_audio_second["stock", stock]})

    return {
        "as shipped": ratio(SHIPPED["ours"], SHIPPED["stock"]),
        "in float32": ratio("float32", "float32"),
        "audio seconds per second": {" ".join(key): statistics.median(rounds) for key, rounds in speeds.items()},
    }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("audio", nargs="?", type=Path, help="by default, speech/commonvoice in RESSENTI_TEST_DATA")
    parser.add_argument("--recipes", nargs="+", default=list(TIMED), choices=list(TIMED))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--whole-batch", action="store_true", help="the recipe's own batch, on a CPU too")
    parser.add_argument("--one-per-core", action="store_true")
    given = parser.parse_args()
    if not given.audio and "RESSENTI_TEST_DATA" not in os.environ:
        parser.error("give a folder of real speech")
    audio = given.audio or Path(os.environ["RESSENTI_TEST_DATA"]) / "speech" / "commonvoice"
    # A process each, so that neither gains or suffers from how the other manages its memory.
    count, threads = (torch.get_num_threads(), 1) if given.one_per_core else (1, torch.get_num_threads())
    start = partial(ProcessPoolExecutor, 1, get_context("spawn"), torch.set_num_threads, (threads,))
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        processes = {who: [stack.enter_context(start()) for _ in range(count)] for who in SHIPPED}
        found = {recipe: measure(recipe, audio, Path(scratch), given, processes) for recipe in given.recipes}
    show(found | {"precision": SHIPPED, "hardware": hardware(), "torch": torch.__version__}, given.json)


if __name__ == "__main__":
    main()
