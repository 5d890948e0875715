"""The two trainers that the pretraining scripts compare, fed the same batches of the same real speech."""

import warnings
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import torch
from omegaconf import OmegaConf

from ressenti.audio.decoding import RATE, Clip, read_audio
from ressenti.audio.files import audio_files
from ressenti.models.devices import has_bfloat16
from ressenti.pretrain.data.index import SEGMENT, Paths, pack
from ressenti.pretrain.fairseq import compat
from ressenti.pretrain.fairseq.plugin import build_trainer
from ressenti.pretrain.fairseq.settings import resolve
from ressenti.pretrain.objectives.contrastive import Contrastive
from ressenti.pretrain.recipe import Request, read_recipe
from ressenti.pretrain.train.batches import load
from ressenti.pretrain.train.loop import Update, step
from ressenti.pretrain.train.memory import reusing_freed_memory
from ressenti.pretrain.train.processes import ProcessGroup
from ressenti.pretrain.train.schedule import BatchPlan
from ressenti.pretrain.train.session import placed

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
GPU = DEVICE.type == "cuda"
WORKERS = 6 if GPU else 0
SHIPPED = {"stock": "float16" if GPU else "float32", "ours": "bfloat16" if has_bfloat16(DEVICE) else "float32"}
# Stock fairseq takes a CPU half a minute over one batch of `base`, so by default it gets two clips of 5 s there.
SMALLER = {} if GPU else {"base": ["task.max_sample_size=80000", "dataset.max_tokens=160000"]}

warnings.simplefilter("ignore")  # stock fairseq calls much that torch has deprecated


def hardware():
    if GPU:
        return torch.cuda.get_device_name()
    lines = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "CPU")
    return f"{name}, {torch.get_num_threads()} thread(s)"


def settings_of(recipe, updates, changes):
    """One batch to an update: what each device does in the published recipes."""
    request = Request(recipe, updates=updates, changes=["optimization.update_freq=1", *changes])
    return placed(resolve(read_recipe(request, []).fairseq, []), DEVICE, ProcessGroup())


@dataclass(frozen=True)
class Speech:
    """Real speech, joined into FLAC files of equal length at 16 kHz, the only rate that fairseq reads."""

    folder: Path
    files: int
    samples: int

    def draws(self, count, tokens, seed=0):
        random = np.random.default_rng(seed)
        rows = tokens // self.samples
        return [
            BatchPlan(
                random.choice(self.files, rows, replace=rows > self.files), self.samples, int(random.integers(2**32))
            )
            for _ in range(count)
        ]


def write_speech(source, folder, samples, seconds):
    paths = audio_files(source)
    if not paths:
        raise SystemExit(f"{source} holds no audio.")
    waves = []
    total = 0
    files = max(seconds * RATE // samples, 2)
    for number in cycle(np.random.default_rng(0).permutation(len(paths))):
        waves.append(read_audio(Clip(paths[number])))
        if (total := total + len(waves[-1])) >= files * samples:
            break
    folder.mkdir()
    for number, wave in enumerate(np.concatenate(waves)[: files * samples].reshape(files, samples)):
        soundfile.write(folder / f"{number}.flac", wave.clip(-1, 1), RATE)
    (folder / "train.tsv").write_text(f"{folder}\n" + "".join(f"{n}.flac\t{samples}\n" for n in range(files)))
    return Speech(folder, files, samples)


class Stock:
    """fairseq's own dataset, task, model, criterion, optimiser and trainer."""

    def __init__(self, recipe, speech, precision, updates=None, changes=()):
        settings = settings_of(recipe, updates, [*changes, f"common.fp16={precision == 'float16'}"])
        settings["task"]["data"] = settings["checkpoint"]["save_dir"] = str(speech.folder)
        settings["criterion"]["log_keys"] = ["prob_perplexity", "code_perplexity", "temp"]
        cfg = OmegaConf.create(settings)
        np.random.seed(cfg.common.seed)
        torch.manual_seed(cfg.common.seed)
        task = compat.AudioPretrainingTask.setup_task(cfg.task)
        task.load_dataset("train")
        self.dataset = task.dataset("train")
        self.trainer = compat.Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
        self.trainer.begin_epoch(1)

    def train(self, draws):
        """Make one update for each draw, and yield a function that gives its loss in bits."""
        rows = [draw.rows.tolist() for draw in draws]
        options = {"collate_fn": self.dataset.collater, "num_workers": WORKERS, "pin_memory": GPU}
        options["multiprocessing_context"] = "fork" if WORKERS else None
        for batch in torch.utils.data.DataLoader(self.dataset, batch_sampler=rows, **options):
            while (log := self.trainer.train_step([batch], raise_oom=True)) is None:  # float16 overflowed
                pass
            yield lambda log=log: float(log["loss"])


class Ours:
    def __init__(self, recipe, speech, precision, updates=None, changes=()):
        settings = settings_of(recipe, updates, changes)
        segments = np.zeros(speech.files, SEGMENT)
        segments["file"], segments["samples"] = np.arange(speech.files), speech.samples
        paths = Paths.of(pack([str(speech.folder / f"{number}.flac") for number in range(speech.files)]))
        self.objective = Contrastive(settings)
        self.batches = self.objective.batches(segments, paths, reread=False)  # from disk, as a large corpus is
        self.trainer = build_trainer(settings, self.objective, precision == "bfloat16")
        self.trainer.begin_epoch(1)

    def train(self, draws):
        with reusing_freed_memory(DEVICE), closing(load(self.batches, draws, WORKERS, GPU)) as stream:
            for _ in draws:
                logs = step(self.trainer, Update(stream, 1))
                yield lambda logs=logs: self.objective.metrics(logs).loss
