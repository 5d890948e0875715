"""Decoding a source once, in parallel. Results are cached by groups of files, so the work resumes and is shared."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from ressenti.audio.decoding import OVERRUN, RATE, AudioError
from ressenti.audio.fingerprint import Words
from ressenti.base.errors import InputError
from ressenti.base.files import digest, size_and_times, whole_file
from ressenti.base.machine import cache_folder, cores
from ressenti.base.progress import progress
from ressenti.corpora.items import Item
from ressenti.pretrain.data.index import FILE, SEGMENT, SEXES, Paths, Table, pack
from ressenti.pretrain.data.segmentation import analyse, cut

FORMAT = 2
"""Part of every cache key: raise it when segments would come out differently."""
GROUP_FILES = 128
GROUP_BYTES = 200_000_000
_UNREADABLE = (OSError, ValueError, EOFError, BadZipFile)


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


class CachedGroup(NamedTuple):
    path: Path
    files: int

    def words(self) -> Words:
        """Read the acoustic fingerprints of the group's files, end to end."""
        try:
            with np.load(self.path) as saved:
                return np.asarray(saved["words"])
        except _UNREADABLE:
            self.path.unlink(missing_ok=True)
            raise InputError(f"{self.path} was deleted or damaged while it was in use. Run this again.") from None


@dataclass(frozen=True)
class Scan:
    segments: Table
    files: Table
    paths: Paths
    languages: list[str | None]
    """What each segment's `group` stands for."""
    left_out: list[LeftOut]
    cached: tuple[CachedGroup, ...] = ()
    """Where the acoustic fingerprints of the files are, in order. They stay on disk, as they grow with the hours."""


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogateescape"), digest_size=8).digest())


def segment_hash(recording: int, start: int, end: int) -> int:
    """Return a segment's hash, from that of its recording's samples. Stored runs hold it, so it never changes."""
    return _hash(f"{recording} {start} {end}")


def _decode(recordings: Sequence[Recording]) -> tuple[Scan, Words]:
    segments = []
    paths = []
    left_out = []
    files: list[tuple[int, int, int]] = []
    words = [np.zeros(0, np.uint32)]
    languages: dict[str | None, int] = {}
    for path, spans in recordings:
        try:
            energies = analyse(Path(path))
        except AudioError as error:
            left_out.append(LeftOut(path, 0, 0, "broken", error.reason))
            continue
        for span in spans:
            first = round((span.start or 0) * RATE)
            last = energies.samples if span.end is None else round(span.end * RATE)
            if first > min(last, energies.samples) or last > energies.samples + OVERRUN * RATE:
                detail = f"its transcript's times do not fit a recording of {energies.samples / RATE:.1f} s"
                left_out.append(LeftOut(path, first / RATE, max(last - first, 0) / RATE, "broken", detail))
                continue
            for start, end, reason in cut(energies, first, min(last, energies.samples)):
                if reason:
                    left_out.append(LeftOut(path, start / RATE, (end - start) / RATE, reason))
                    continue
                group = languages.setdefault(span.language, len(languages))
                speaker = _hash(span.speaker) if span.speaker else 0
                own_hash = segment_hash(energies.samples_hash, start, end)
                segments.append((len(files), start, end - start, group, SEXES.index(span.sex), speaker, own_hash))
        files.append((energies.samples_hash, energies.samples, len(energies.words)))
        words.append(energies.words)
        paths.append(path)
    found = Scan(np.array(segments, SEGMENT), np.array(files, FILE), Paths.of(pack(paths)), list(languages), left_out)
    return found, np.concatenate(words)


def _save(found: Scan, words: Words, file: Path) -> None:
    with whole_file(file) as partial:
        notes = np.frombuffer(json.dumps([found.languages, found.left_out]).encode(), np.uint8)
        np.savez(partial, segments=found.segments, files=found.files, paths=found.paths.text, notes=notes, words=words)


def _load(file: Path) -> Scan | None:
    try:
        with np.load(file) as saved:
            languages, left_out = json.loads(saved["notes"].tobytes())
            rows = [LeftOut(*row) for row in left_out]
            files = saved["files"]
            cached = (CachedGroup(file, len(files)),)
            return Scan(saved["segments"], files, Paths.of(saved["paths"]), languages, rows, cached)
    except _UNREADABLE:
        return None


def _groups(items: Iterable[Item]) -> Iterator[tuple[Path, list[Recording]]]:
    """Files in groups, each with its place in the cache. Names decide where a group ends, so a new file changes one."""
    group: list[Recording] = []
    stamps = []
    size = 0
    for path, same in groupby(items, key=lambda item: str(item.clip.path)):
        group.append((path, [Span(i.clip.start, i.clip.end, i.speaker, i.sex, i.language) for i in same]))
        try:
            stamp = size_and_times(Path(path))
        except OSError:
            stamp = (0, 0, 0)
        stamps.append(stamp)
        size += stamp[0]
        if size > GROUP_BYTES or zlib.crc32(os.fsencode(path)) % GROUP_FILES == 0:
            yield _place(group, stamps), group
            group = []
            stamps = []
            size = 0
    if group:
        yield _place(group, stamps), group


def _place(group: list[Recording], stamps: list[tuple[int, int, int]]) -> Path:
    key = digest([FORMAT, group, stamps])
    return cache_folder() / "segments" / key[:2] / f"{key}.npz"


def join_scans(parts: Sequence[Scan], merge_languages: bool = True) -> Scan:
    """Join several scans. Without `merge_languages`, each part's languages stay groups of their own."""
    parts = parts or [_decode([])[0]]
    languages = [language for part in parts for language in part.languages]
    groups = np.arange(len(languages))
    if merge_languages:
        numbers = {language: number for number, language in enumerate(dict.fromkeys(languages))}
        groups = np.array([numbers[language] for language in languages], int)
        languages = list(numbers)
    segments = np.concatenate([part.segments for part in parts])
    row = file = group = 0
    for part in parts:
        rows = segments[row : row + len(part.segments)]
        rows["file"] += file
        rows["group"] = groups[group:][rows["group"]]
        row += len(rows)
        file += len(part.files)
        group += len(part.languages)
    files = np.concatenate([part.files for part in parts])
    paths = Paths.joined([part.paths for part in parts])
    left_out = [entry for part in parts for entry in part.left_out]
    return Scan(segments, files, paths, languages, left_out, tuple(one for part in parts for one in part.cached))


def scan_items(name: str, items: Iterable[Item]) -> Scan:
    parts: list[Scan | None] = []
    missing: list[tuple[int, Path, list[Recording]]] = []
    for file, group in _groups(items):
        parts.append(_load(file))
        if parts[-1] is None:
            missing.append((len(parts) - 1, file, group))

    def fill(number: int, file: Path, group: list[Recording]) -> int:
        found, words = _decode(group)
        _save(found, words, file)
        parts[number] = replace(found, cached=(CachedGroup(file, len(found.files)),))
        return len(group)

    # Threads are enough: decoding, resampling and the transforms all release the interpreter.
    pool = ThreadPoolExecutor(min(cores(), 16))
    try:
        with progress(f"preparing {name}", sum(len(group) for *_, group in missing), "files") as bar:
            for done in pool.map(lambda job: fill(*job), missing):
                bar.update(done)
    finally:
        pool.shutdown(cancel_futures=True)
    return join_scans([part for part in parts if part])
