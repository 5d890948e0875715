"""Decoding a source once, in parallel. Results are cached by groups of files, so the work resumes and is shared."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from ressenti.base.files import digest, whole_file
from ressenti.base.home import cache_folder
from ressenti.base.progress import progress
from ressenti.corpora.audio import OVERRUN, RATE, AudioError
from ressenti.corpora.items import Item
from ressenti.pretrain.index import FILE, SEGMENT, SEXES, Paths, Table, pack
from ressenti.pretrain.listening import cut, listen, outline

FORMAT = 1
"""Part of every cache key: raise it when segments would come out differently."""
GROUP_FILES = 128
GROUP_BYTES = 200_000_000


class Span(NamedTuple):
    start: float | None
    end: float | None
    speaker: str
    sex: str | None
    language: str | None


class LeftOut(NamedTuple):
    path: str
    start: float
    seconds: float
    reason: str
    detail: str = ""


Recording = tuple[str, list[Span]]


@dataclass(frozen=True)
class Survey:
    segments: Table
    files: Table
    paths: Paths
    languages: list[str | None]
    """What each segment's `group` stands for."""
    left_out: list[LeftOut]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogateescape"), digest_size=8).digest())


def _decode(recordings: Sequence[Recording]) -> Survey:
    segments, paths, left_out = [], [], []
    files: list[tuple[int, int, Table]] = []
    languages: dict[str | None, int] = {}
    for path, spans in recordings:
        try:
            heard = listen(Path(path))
        except AudioError as error:
            left_out.append(LeftOut(path, 0, 0, "broken", error.reason))
            continue
        for span in spans:
            first = round((span.start or 0) * RATE)
            last = heard.samples if span.end is None else round(span.end * RATE)
            if first > min(last, heard.samples) or last > heard.samples + OVERRUN * RATE:
                detail = f"its transcript's times do not fit a recording of {heard.samples / RATE:.1f} s"
                left_out.append(LeftOut(path, first / RATE, max(last - first, 0) / RATE, "broken", detail))
                continue
            for start, end, reason in cut(heard, first, min(last, heard.samples)):
                if reason:
                    left_out.append(LeftOut(path, start / RATE, (end - start) / RATE, reason))
                    continue
                group = languages.setdefault(span.language, len(languages))
                who = SEXES.index(span.sex), _hash(span.speaker) if span.speaker else 0
                mark = _hash(f"{heard.fingerprint} {start} {end}")
                segments.append((len(files), start, end - start, group, *who, mark))
        files.append((heard.fingerprint, heard.samples, outline(heard)))
        paths.append(path)
    return Survey(np.array(segments, SEGMENT), np.array(files, FILE), Paths.of(pack(paths)), list(languages), left_out)


def _save(found: Survey, file: Path) -> None:
    with whole_file(file) as partial:
        notes = np.frombuffer(json.dumps([found.languages, found.left_out]).encode(), np.uint8)
        np.savez(partial, segments=found.segments, files=found.files, paths=found.paths.text, notes=notes)


def _load(file: Path) -> Survey | None:
    try:
        with np.load(file) as saved:
            languages, left_out = json.loads(saved["notes"].tobytes())
            rows = [LeftOut(*row) for row in left_out]
            return Survey(saved["segments"], saved["files"], Paths.of(saved["paths"]), languages, rows)
    except (OSError, ValueError, EOFError, BadZipFile):
        return None


def _groups(items: Iterable[Item]) -> Iterator[tuple[Path, list[Recording]]]:
    """Files in groups, each with its place in the cache. Names decide where a group ends, so a new file changes one."""
    group: list[Recording] = []
    stamps, size = [], 0
    for path, same in groupby(items, key=lambda item: str(item.clip.path)):
        group.append((path, [Span(i.clip.start, i.clip.end, i.speaker, i.sex, i.language) for i in same]))
        try:
            status = Path(path).stat()
            stamps.append((status.st_size, status.st_mtime_ns, status.st_mode))
            size += status.st_size
        except OSError:
            stamps.append((0, 0, 0))
        if size > GROUP_BYTES or zlib.crc32(os.fsencode(path)) % GROUP_FILES == 0:
            yield _place(group, stamps), group
            group, stamps, size = [], [], 0
    if group:
        yield _place(group, stamps), group


def _place(group: list[Recording], stamps: list[tuple[int, int, int]]) -> Path:
    key = digest([FORMAT, group, stamps])
    return cache_folder() / "segments" / key[:2] / f"{key}.npz"


def join(parts: Sequence[Survey]) -> Survey:
    parts = parts or [_decode([])]
    languages = list(dict.fromkeys(language for part in parts for language in part.languages))
    segments = np.concatenate([part.segments for part in parts])
    row = file = 0
    for part in parts:
        rows = segments[row : row + len(part.segments)]
        rows["file"] += file
        rows["group"] = np.array([languages.index(language) for language in part.languages], int)[rows["group"]]
        row, file = row + len(rows), file + len(part.files)
    files, paths = np.concatenate([part.files for part in parts]), Paths.joined([part.paths for part in parts])
    return Survey(segments, files, paths, languages, [entry for part in parts for entry in part.left_out])


def survey_items(name: str, items: Iterable[Item]) -> Survey:
    parts: list[Survey | None] = []
    missing: list[tuple[int, Path, list[Recording]]] = []
    for file, group in _groups(items):
        parts.append(_load(file))
        if parts[-1] is None:
            missing.append((len(parts) - 1, file, group))

    def fill(number: int, file: Path, group: list[Recording]) -> int:
        parts[number] = found = _decode(group)
        _save(found, file)
        return len(group)

    # Threads are enough: decoding, resampling and the transforms all release the interpreter.
    pool = ThreadPoolExecutor(min(cores(), 16))
    try:
        with progress(f"preparing {name}", sum(len(group) for *_, group in missing), "files") as bar:
            for done in pool.map(lambda job: fill(*job), missing):
                bar.update(done)
    finally:
        pool.shutdown(cancel_futures=True)
    return join([part for part in parts if part])
