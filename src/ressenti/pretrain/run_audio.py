"""Making sure that a run resumes on the audio that it started with, and finding that audio once it has moved.

A run keeps a stamp and a hash of the bytes of each file. So a resume reads only the files that were touched or copied,
and decodes only those whose bytes differ. A run of release 0.1.0 has neither, and is decoded once.
"""

import hashlib
import os
from bisect import bisect
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ressenti.audio import via_libsndfile
from ressenti.audio.decoding import RATE, AudioError, Clip, stream_audio
from ressenti.base.errors import collecting, listed
from ressenti.base.files import digest, size_and_times, whole_file
from ressenti.base.progress import note, progress
from ressenti.models.record import short_hash
from ressenti.pretrain.data.index import Paths, SegmentIndex, Table, load_index, pack
from ressenti.pretrain.data.scan import segment_hash
from ressenti.pretrain.data.sources import locate, source_items
from ressenti.pretrain.recipe import SourceSpec
from ressenti.pretrain.run_folder import INDEX, other_recipe

STAMPS = "stamps.npy"
MOVED = "moved-paths.npy"
STAMP = np.dtype([("status", "<u8"), ("content", "<u8")])
"""Hashes of a file's size and times, and of its bytes. Zero where they are not known."""
READERS = 8
FILES_PER_JOB = 64
LENGTH_SLACK = RATE // 10
"""Samples by which two decoders of a lossy file may differ in length."""
MOST_LISTED = 10


def run_index(folder: Path) -> SegmentIndex:
    """Return a run's index, with the paths at which its files were last found."""
    index = load_index(folder / INDEX)
    moved = folder / INDEX / MOVED
    return replace(index, paths=Paths.of(np.load(moved, mmap_mode="r"))) if moved.is_file() else index


def _save(array: Table, path: Path) -> None:
    with whole_file(path) as partial:
        np.save(partial, array)


def _status(path: Path) -> int:
    return short_hash(digest(size_and_times(path)))


def _content(path: Path) -> int:
    with path.open("rb") as file:
        return short_hash(hashlib.file_digest(file, "sha256").hexdigest())


def _last_segments(index: SegmentIndex) -> Table:
    """The last segment of each file that the run reads."""
    segments = np.concatenate([index.train, index.valid])
    latest_first = np.argsort(segments["start"])[::-1]
    return np.asarray(segments[latest_first[np.unique(segments["file"][latest_first], return_index=True)[1]]])


def _for_each(description: str, segments: Table, work: Callable[[Table], None]) -> None:
    def job(first: int) -> int:
        for segment in (own := segments[first : first + FILES_PER_JOB]):
            work(segment)
        return len(own)

    with progress(description, len(segments), "files") as bar, ThreadPoolExecutor(READERS) as pool:
        for done in pool.map(job, range(0, len(segments), FILES_PER_JOB)):
            bar.update(done)


def stamp_audio(folder: Path) -> None:
    """Note what each file of a new run holds."""
    index = run_index(folder)
    stamps = np.zeros(len(index.paths.ends), STAMP)

    def stamp(segment: Table) -> None:
        path = Path(index.paths[int(segment["file"])])
        stamps[segment["file"]] = _status(path), _content(path)

    _for_each("hashing the audio", _last_segments(index), stamp)
    _save(stamps, folder / INDEX / STAMPS)


@dataclass(frozen=True, eq=False)
class _Comparison:
    """Compares files with those that a run started with. A file that matches gets a fresh stamp."""

    stamps: Table
    by_length: list[Path]
    """The files that only their length could vouch for."""

    def fault(self, segment: Table, path: Path) -> str | None:
        number = int(segment["file"])
        status, content = self.stamps[number].tolist()
        try:
            if (new_status := _status(path)) == status:
                return None
            if (new_content := _content(path)) != content and not self._same_samples(segment, path, bool(content)):
                return "its audio is not what the run started with"
        except FileNotFoundError:
            return "the file is missing"
        except OSError as error:
            return f"it cannot be opened ({error.strerror})"
        except AudioError as error:
            return error.reason
        self.stamps[number] = new_status, new_content
        return None

    def _same_samples(self, segment: Table, path: Path, stamped: bool) -> bool:
        """Every segment's hash covers all the samples of its file."""
        start, end = int(segment["start"]), int(segment["start"]) + int(segment["samples"])
        samples = 0
        content = hashlib.sha256()
        for block in stream_audio(Clip(path), strict=False):
            samples += len(block)
            content.update(block.tobytes())
        if segment_hash(short_hash(content.hexdigest()), start, end) == int(segment["fingerprint"]):
            return True
        # Release 0.1.0 had another decoder for MP3, Vorbis and Opus, so their samples differ a little from today's.
        if stamped or via_libsndfile.reads(path) or samples < end - LENGTH_SLACK:
            return False
        self.by_length.append(path)
        return True


def _present_files(specs: Sequence[SourceSpec], problems: list[str]) -> list[str]:
    """The files that the sources hold now, each path reversed, so that sorting puts like endings together."""
    found = set[str]()
    for spec in specs:
        with collecting(problems):
            found.update(str(item.clip.path)[::-1] for item in source_items(locate(spec)))
    return sorted(found)


def _namesakes(path: str, present: Sequence[str], most: int) -> list[str]:
    """Up to `most` present files of the same name, those whose folders end most like its own first."""
    wanted = path[::-1]
    place = bisect(present, wanted)
    nearby = present[max(place - most, 0) : place + most]
    nearest = sorted(nearby, key=lambda other: -len(os.path.commonprefix([wanted, other])))[:most]  # noqa: RUF071
    return [other[::-1] for other in nearest if Path(other[::-1]).name == Path(path).name]


def check_run_audio(folder: Path, specs: Sequence[SourceSpec], move: str | None) -> None:
    """Refuse a resume unless each file of the run is found unchanged, where it was or where `specs` now are.

    `move` words how the places of the sources differ from the run's, if they do. Files are then sought there alone.
    """
    index = run_index(folder)
    stored = folder / INDEX / STAMPS
    segments = _last_segments(index)
    comparison = _Comparison(np.load(stored) if stored.is_file() else np.zeros(len(index.paths.ends), STAMP), [])
    faults = dict[int, str]()
    new_paths = dict[int, str]()
    problems = [move] if move else []

    def check_in_place(segment: Table) -> None:
        path = index.paths[int(segment["file"])]
        if fault := comparison.fault(segment, Path(path)):
            faults[int(segment["file"])] = f"{path}: {fault}"

    def search(segment: Table) -> None:
        number = int(segment["file"])
        faults.setdefault(number, f"{index.paths[number]}: the sources now hold no such file")
        for path in _namesakes(index.paths[number], present, len(specs)):
            if fault := comparison.fault(segment, Path(path)):
                faults[number] = f"{path}: {fault}"
                continue
            new_paths[number] = path
            del faults[number]
            return

    if not move:
        _for_each("checking the audio", segments, check_in_place)
    if move or faults:
        present = _present_files(specs, problems)
        _for_each("finding the audio", segments if move else segments[np.isin(segments["file"], list(faults))], search)
    if faults:
        raise listed(
            f"{len(faults):,} of the {len(segments):,} files of the run in {folder} are missing or changed:",
            [*problems, *(faults[number] for number in sorted(faults))],
            "Restore them. If they have moved, say where with --data, or with `ressenti corpus add` for a corpus. "
            f"For other speech, give --out a new folder (with --from {folder} to go on from its weights).",
            MOST_LISTED,
        )
    if moved := {number: path for number, path in new_paths.items() if path != index.paths[number]}:
        paths = [moved.get(number) or index.paths[number] for number in range(len(index.paths.ends))]
        _save(pack(paths), folder / INDEX / MOVED)
        note(f"{len(moved):,} files have moved. The run goes on with the segments that it started with.")
    elif move and not (folder / INDEX / MOVED).is_file():  # else a kill came before the move was written down
        raise other_recipe(folder, [f"{move}, and no file has moved"])
    if comparison.by_length:
        note(
            f"warning: {len(comparison.by_length):,} compressed files were checked by name and length alone, "
            "since this run was started with another decoder."
        )
    _save(comparison.stamps, stored)
