"""A run resumes on the audio and from the checkpoint that it had, wherever they now are, and on nothing else."""

import hashlib
import os
import shutil
import signal

import numpy as np
import pytest
import soundfile

from ressenti.models.record import LAST, find_record
from ressenti.pretrain import run_audio
from ressenti.pretrain.run_folder import INDEX
from tests.support.pretraining import QUICK, at_update, babble, babble_folder, same_weights, write

pytestmark = pytest.mark.usefixtures("fairseq")


@pytest.fixture
def pretrain(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("ressenti.pretrain.train.curves.Curves.draw", lambda *_: None)

    def run(name, *data, stop=False):
        if stop:
            at_update(monkeypatch, 3, lambda: signal.raise_signal(signal.SIGTERM))
        sources = [f"--data={source}" for source in data]
        return cli("pretrain", "tiny", *sources, "--out", tmp_path / name, "--updates", 5, *QUICK)

    return run


@pytest.fixture
def data(speech, tmp_path):
    return shutil.copytree(speech, tmp_path / "data")


def as_released(run):
    """Release 0.1.0 kept no stamps."""
    (run / INDEX / run_audio.STAMPS).unlink()


def test_a_files_stamp_is_the_one_that_stored_runs_hold(tmp_path):
    (tmp_path / "a.wav").write_bytes(b"sound")
    status = (tmp_path / "a.wav").stat()
    stored = hashlib.sha256(f"[5,{status.st_mtime_ns},{status.st_ctime_ns}]".encode()).digest()[:8]
    assert run_audio._status(tmp_path / "a.wav") == int.from_bytes(stored)


@pytest.mark.parametrize("released", [False, True])
def test_files_replaced_by_others_of_the_same_length_and_date_are_refused(released, pretrain, data, tmp_path):
    assert pretrain("run", data, stop=True).status == 143
    if released:
        as_released(tmp_path / "run")
    files = [data / "voice0" / "0.wav", data / "voice1" / "0.wav"]
    contents = [path.read_bytes() for path in files]

    def put(new_contents):
        for path, content in zip(files, new_contents, strict=True):
            before = path.stat()
            path.write_bytes(content)
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            assert path.stat().st_size == before.st_size

    put(contents[::-1])
    ran = pretrain("run", data)
    assert (ran.status, "2 of the 15 files" in ran.err) == (2, True)
    assert ran.err.count("0.wav: its audio is not what the run started with") == 2
    assert find_record(tmp_path / "run").updates == 3
    put(contents)
    assert pretrain("run", data).status == 0


def test_a_resume_reads_only_the_files_that_were_touched_and_accepts_a_new_tag(pretrain, data, monkeypatch):
    assert pretrain("run", data, stop=True).status == 143
    path, hashed, content = data / "voice0" / "0.wav", [], run_audio._content
    samples, rate = soundfile.read(path, dtype="int16")
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        file.title = "retagged"
        file.write(samples)
    monkeypatch.setattr(run_audio, "_content", lambda path: hashed.append(path) or content(path))
    assert pretrain("run", data).status == 0
    assert hashed == [path]


@pytest.mark.parametrize("released", [False, True])
def test_two_sources_with_the_same_file_names_can_both_move(released, pretrain, data, tmp_path):
    other = babble_folder(tmp_path / "other", seed=1)
    assert pretrain("whole", data, other).status == 0
    assert pretrain("run", data, other, stop=True).status == 143
    if released:
        as_released(tmp_path / "run")
    moved = [shutil.copytree(old, tmp_path / "disk" / name) for old, name in ((data, "b"), (other, "a"))]
    shutil.rmtree(data)
    lost = pretrain("run", data, other)
    assert (lost.status, "15 of the 30 files" in lost.err, "say where with --data" in lost.err) == (2, True, True)
    ran = pretrain("run", *moved)
    assert (ran.status, "30 files have moved" in ran.err) == (0, True)
    assert same_weights(tmp_path / "whole" / LAST, tmp_path / "run" / LAST)
    assert "already holds this run" in pretrain("run", *moved).err


def test_a_corpus_is_followed_to_where_it_was_added_again(pretrain, cli, data, tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    card = "title: Mine\nlanguage: fr\nlicence: CC0\naccess: open\nuse: speech\nspeech: read\nreader: folder\n"
    (tmp_path / "corpora" / "mine.yaml").write_text(card)
    monkeypatch.setenv("RESSENTI_PATH", str(tmp_path))
    added = cli("corpus", "add", "mine", data)
    assert added.status == 0, added.err
    assert pretrain("run", "mine", stop=True).status == 143
    assert cli("corpus", "add", "mine", data.rename(tmp_path / "moved")).status == 0
    assert pretrain("run", "mine").status == 0


def test_other_speech_never_passes_for_the_speech_that_moved(pretrain, tmp_path):
    data = babble_folder(tmp_path / "all" / "first")
    assert pretrain("run", data).status == 0
    namesake = pretrain("run", babble_folder(tmp_path / "all" / "second", seed=1))
    assert (namesake.status, "15 of the 15 files" in namesake.err) == (2, True)
    wider = pretrain("run", tmp_path / "all")
    assert wider.status == 2


def test_a_released_runs_mp3_files_resume_although_their_decoder_has_changed(pretrain, tmp_path):
    paths = [write(tmp_path / "mp3" / f"{n}.mp3", babble(n, 2)) for n in range(6)]
    assert pretrain("run", tmp_path / "mp3", stop=True).status == 143
    as_released(tmp_path / "run")
    for part in (tmp_path / "run" / INDEX / name for name in ("train.npy", "valid.npy")):
        segments = np.load(part)
        segments["fingerprint"] += 1
        np.save(part, segments)
    whole = paths[0].read_bytes()
    write(paths[0], babble(0, 1))
    assert pretrain("run", tmp_path / "mp3").status == 2
    paths[0].write_bytes(whole)
    ran = pretrain("run", tmp_path / "mp3")
    assert (ran.status, "6 compressed files were checked by name and length" in ran.err) == (0, True)


def cut_short(content):
    return content[: len(content) // 2]


def zeroed(content):
    middle = len(content) // 2
    return content[:middle] + bytes(20_000) + content[middle + 20_000 :]


@pytest.mark.parametrize(("damage", "stop"), [(cut_short, False), (zeroed, False), (zeroed, True)])
def test_a_damaged_last_checkpoint_is_refused_and_the_remedy_gives_the_same_weights(
    damage, stop, pretrain, data, tmp_path
):
    assert pretrain("whole", data).status == 0
    pretrain("run", data, stop=stop)
    last, spare = tmp_path / "run" / LAST, f"checkpoint_{2 if stop else 4}.pt"
    last.write_bytes(damage(last.read_bytes()))
    ran = pretrain("run", data)
    assert (ran.status, "finished" in ran.err.lower(), f"put a copy of {spare}" in ran.err) == (2, False, True)
    last.unlink()
    shutil.copy(last.with_name(spare), last)
    ran = pretrain("run", data)
    assert (ran.status, "Resuming at update" in ran.err) == (0, True)
    assert same_weights(tmp_path / "whole" / LAST, last)
