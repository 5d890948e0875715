"""Predictions as files for other tools: CSV, Praat's TextGrid, and subtitles."""

import csv
import html
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ressenti.base.errors import InputError, unknown
from ressenti.base.files import write_text
from ressenti.base.machine import require_writable
from ressenti.base.text import printable, spreadsheet_text
from ressenti.recogniser.report import short_verdict

Line = dict[str, Any]
"""One answer, with its file, its side and its times."""
_NAMES = ("file", "channel", "speaker")


def _lines(predictions: Sequence[Mapping[str, Any]]) -> Iterator[Line]:
    """A turn is one line. A file gives one for each segment or step, or one that says that it has no speech."""
    for one in predictions:
        names = {key: one[key] for key in _NAMES if key in one}
        if (trace := one.get("trace")) and trace["time"]:
            ends = [*trace["time"][1:], one.get("end", one["seconds"])]
            steps = zip(trace["time"], ends, trace["value"], strict=True)
            yield from (names | {"start": start, "end": end, "value": value} for start, end, value in steps)
        elif one.get("segments") and "start" not in one:
            yield from (names | segment for segment in one["segments"])
        else:
            yield ({"start": 0.0, "end": one["seconds"]} if "seconds" in one else {}) | dict(one)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.10g}"
    return spreadsheet_text(value) if isinstance(value, str) else value


def as_csv(predictions: Sequence[Mapping[str, Any]]) -> str:
    rows = []
    for line in sorted(_lines(predictions), key=_order(predictions)):
        row = {key: line[key] for key in (*_NAMES, "start", "end", "label", "value", "familiar", "text") if key in line}
        row |= dict(zip(("low", "high"), line.get("interval") or (), strict=False))
        if line.get("label") is not None:
            row |= {f"p({name})": round(chance, 4) for name, chance in line["probabilities"].items()}
        rows.append({spreadsheet_text(key): _cell(value) for key, value in row.items()})
    found = dict.fromkeys(key for row in rows for key in row)
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted(found, key=lambda key: key not in _NAMES), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _order(predictions: Sequence[Mapping[str, Any]]) -> Callable[[Line], tuple[int, float]]:
    """Turns keep their table's order. The sides of a call are interleaved in time."""
    if not any("channel" in one for one in predictions) or any("start" in one for one in predictions):
        return lambda _: (0, 0)
    files = {file: place for place, file in enumerate(dict.fromkeys(one.get("file") for one in predictions))}
    return lambda line: (files[line.get("file")], line.get("start", 0))


def _answered(predictions: Sequence[Mapping[str, Any]]) -> list[Line]:
    lines = (line for line in _lines(predictions) if line.get("label", line.get("value")) is not None)
    return sorted(lines, key=lambda line: line["start"])


def _who(line: Mapping[str, Any]) -> str:
    return printable(line.get("speaker") or line.get("channel") or "")


def _praat(text: str) -> str:
    return '"' + printable(text).replace('"', '""') + '"'


def as_textgrid(predictions: Sequence[Mapping[str, Any]]) -> str:
    """Praat's long text format, with a tier for each side or speaker, and more where one's turns overlap."""
    total = max(one.get("end", one["seconds"]) for one in predictions)
    tiers: list[tuple[str, list[tuple[float, float, str]]]] = [
        (who, []) for who in dict.fromkeys(map(_who, predictions))
    ]
    for line in _answered(predictions):
        free = (spans for who, spans in tiers if who == _who(line) and (not spans or spans[-1][1] <= line["start"]))
        if (spans := next(free, None)) is None:
            tiers.append((_who(line), spans := []))
        spans.append((line["start"], line["end"], short_verdict(line)))
    out = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {total}"]
    out += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (who, spans) in enumerate(tiers, 1):
        # An interval tier has no gaps.
        texts = {start: text for start, _, text in spans}
        edges = sorted({0.0, total, *(time for span in spans for time in span[:2])})
        out += [f"    item [{number}]:", '        class = "IntervalTier"', f"        name = {_praat(who or 'emotion')}"]
        out += ["        xmin = 0", f"        xmax = {total}", f"        intervals: size = {len(edges) - 1}"]
        for place, start in enumerate(edges[:-1], 1):
            out += [
                f"        intervals [{place}]:",
                f"            xmin = {start}",
                f"            xmax = {edges[place]}",
            ]
            out.append(f"            text = {_praat(texts.get(start, ''))}")
    return "\n".join(out) + "\n"


def _timestamp(seconds: float, mark: str) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{mark}{milliseconds % 1000:03}"


def _cues(predictions: Sequence[Mapping[str, Any]], mark: str, escape: Callable[[str], str]) -> str:
    cues = []
    for number, line in enumerate(_answered(predictions), 1):
        words = [f"{_who(line)}:" if _who(line) else "", f"[{short_verdict(line)}]", line.get("text")]
        text = escape(printable(" ".join(filter(None, words))))
        cues.append(f"{number}\n{_timestamp(line['start'], mark)} --> {_timestamp(line['end'], mark)}\n{text}\n\n")
    return "".join(cues)


def as_srt(predictions: Sequence[Mapping[str, Any]]) -> str:
    """SubRip has no escapes: a player would show `&gt;` as it is written."""
    return _cues(predictions, ",", str)


def as_vtt(predictions: Sequence[Mapping[str, Any]]) -> str:
    return "WEBVTT\n\n" + _cues(predictions, ".", partial(html.escape, quote=False))


BY_RECORDING: dict[str, tuple[str, Callable[[Sequence[Mapping[str, Any]]], str]]] = {
    "textgrid": (".TextGrid", as_textgrid),
    "srt": (".srt", as_srt),
    "vtt": (".vtt", as_vtt),
}
"""The suffix and the writer of each format that describes one recording."""
FORMATS = ("text", "json", "csv", *BY_RECORDING)


def check_format(name: str, out: Path | None, typed: bool) -> str:
    """Return a format's own name. A mistake is refused before any audio is judged."""
    if (name := name.strip().lower()) not in FORMATS:
        raise unknown("format", name, FORMATS)
    if name in BY_RECORDING and typed:
        raise InputError(f"--text has no times, so it cannot be written as {name}.")
    if out and name not in BY_RECORDING:
        raise InputError(f"--out is a folder for {', '.join(BY_RECORDING)} files. For {name}, redirect the output.")
    if out:
        require_writable(out, "these files")
    return name


def write_recordings(predictions: Sequence[Mapping[str, Any]], name: str, out: Path | None) -> str:
    """Return one recording's file. With `out`, write a new file there for each recording, and list them."""
    suffix, write = BY_RECORDING[name]
    by_file: dict[str, list[Mapping[str, Any]]] = {}
    for one in predictions:
        by_file.setdefault(one["file"], []).append(one)
    if out is None:
        if len(by_file) > 1:
            raise InputError(f"a {name} file describes one recording, and these are {len(by_file)}. Add --out FOLDER.")
        return write(predictions)
    places = [out / f"{Path(file).stem}{suffix}" for file in by_file]
    if len({place.name.lower() for place in places}) < len(places):
        raise InputError("two of these recordings have the same name. Give them separately, each with its own --out.")
    # Such a file beside a recording is often somebody's annotation.
    if taken := next((place for place in places if place.exists()), None):
        raise InputError(f"{taken} already exists. Remove it, or give another --out.")
    for place, own in zip(places, by_file.values(), strict=True):
        write_text(place, write(own))
    return "".join(f"wrote {place}\n" for place in places)
