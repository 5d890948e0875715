"""Synthetic corpora of tones, in which a test decides what carries the emotion, and study files to run on them."""

import csv

import numpy as np
import soundfile
import torch
import yaml

from ressenti.encoders.interface import EncoderInfo

RATE = 16_000
QUICK = {
    "network": {"cell": "gru", "widths": [8]},
    "training": {"seeds": [0, 1], "learning_rate": 0.02, "epochs": 8, "patience": 4},
}


def chord(random, levels, seconds=0.08):
    """Tones over faint noise. `levels` maps a pitch to its natural-log amplitude: one number, or one per sample."""
    times = np.arange(round(seconds * RATE)) / RATE
    tones = (np.exp(level) * np.sin(2 * np.pi * pitch * times) for pitch, level in levels.items())
    return 0.01 * sum(tones, np.zeros(len(times))) + random.normal(0, 3e-4, len(times))


class Raw:
    """An encoder whose frames are the samples themselves, 16 at a time, so that a test writes its own features."""

    info = EncoderInfo("raw", "raw-1", layers=1, width=16, hop=16, centre=8, shortest=16)

    def encode(self, waves):
        return [torch.tensor(wave).reshape(1, -1, 16) for wave in waves]


def raw_wave(random, features, frames=3):
    """A wave that `Raw` reads as these features, with a little noise on each frame."""
    return (np.pad(features, (0, 16 - len(features))) + random.normal(0, 0.1, (frames, 16))).ravel() / 10


def write_table(path, rows):
    """A row holds a `wave`, perhaps a `trace` of (times, values), and other columns. No two tables share speakers."""
    folder, written = path.with_suffix(""), []
    folder.mkdir(parents=True, exist_ok=True)
    for number, row in enumerate(map(dict, rows)):
        soundfile.write(folder / f"{number:04}.wav", row.pop("wave"), RATE, "FLOAT")
        if "trace" in row:
            ratings = np.column_stack(row["trace"])
            np.savetxt(folder / f"{number:04}.csv", ratings, "%.4f", ",", header="time,value", comments="")
            row["trace"] = f"{folder.name}/{number:04}.csv"
        written.append(row | {"path": f"{folder.name}/{number:04}.wav", "speaker": f"{folder.name}-{row['speaker']}"})
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, written[0])
        writer.writeheader()
        writer.writerows(written)
    return path


def split_of(speaker, train, dev=1):
    return "train" if speaker < train else "dev" if speaker < train + dev else "test"


def pitched(seed=0, speakers=6, takes=6, classes=("anger", "happiness")):
    """Rows in which each class has a pitch of its own."""
    random = np.random.default_rng(seed)
    return [
        {
            "speaker": f"s{speaker}",
            "label": name,
            "wave": chord(random, {500 + 900 * place: 0}, random.uniform(0.05, 0.1)),
        }
        for speaker in range(speakers)
        for place, name in list(enumerate(classes)) * takes
    ]


def write_study(folder, name="trial", **settings):
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(settings))
    return path


def scores(section, task=None):
    return {row.method: row for row in section.scores if task in (None, row.subject)}


def gaps(section, task=None):
    return {(row.method, row.baseline): row for row in section.comparisons if task in (None, row.subject)}
