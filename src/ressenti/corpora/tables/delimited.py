"""Delimited text as people save it: any common separator, a title above the header, decimal commas, empty rows."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ressenti.audio.files import SUFFIXES
from ressenti.base.errors import InputError, listed
from ressenti.base.text import canonical

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_TITLE_LINES = 50
MAX_MAGNITUDE = 1e15
MAX_LISTED = 50
SEPARATORS = ",;\t|"

_SECONDS = re.compile(r"\s*[(\[](s|sec|secs|seconds?)[)\]]$")
_MINUS = "\u2212"
"""The typographic minus sign, which some spreadsheets write for a hyphen."""
_SIGN = f"[-+{_MINUS}]?"
_NUMBER = re.compile(rf"{_SIGN}([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE]{_SIGN}[0-9]{{1,3}})?")
_THOUSANDS = re.compile(_SIGN + r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_SWALLOWED = re.compile(rf"({'|'.join(map(re.escape, sorted(SUFFIXES)))})\b", re.IGNORECASE)
"""A cell may hold several lines of text, but if it also names audio, it has taken in other rows."""
_SPACED = re.compile(_SIGN + r"[0-9]{1,3}(\s[0-9]{3})+([.,][0-9]*)?")
_CLOCK = re.compile(r"(?:(?:([0-9]{1,3}) days?,? )?([0-9]{1,3}):)?([0-9]{1,4}):([0-5][0-9](?:[.,][0-9]+)?)")
"""1:02.5, 00:01:02,500, or as pandas writes it: 0 days 00:01:02.500000."""

Required = Sequence[str | tuple[str, ...]]
"""The columns that a header must have: each by its name, or by any of several names of which the first is ours."""


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(cell) or _SPACED.fullmatch(cell))


def as_number(cell: str) -> float:
    """Return the value of a cell that `is_number`."""
    return float("".join(cell.split()).replace(_MINUS, "-").replace(",", "."))


def is_time(cell: str) -> bool:
    """Whether a cell is a number of seconds, or a time as on a clock."""
    return is_number(cell) or bool(_CLOCK.fullmatch(cell))


def _clock_seconds(clock: re.Match[str]) -> float:
    days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
    return round(((days * 24 + hours) * 60 + minutes) * 60 + seconds, 9)


def mistakes(path: Path, problems: Sequence[str], remedy: str = "") -> InputError:
    return listed(f"{path} needs correcting:", problems, remedy, MAX_LISTED)


@dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str
    columns: tuple[str, ...]
    """In lower case. Empty where the file has no header."""
    rows: list[list[str]]
    lines: list[int]
    """Each row's line in the file."""
    unit: str = "line"
    """What `lines` counts: a workbook has rows."""

    def at(self, row: int) -> str:
        """Where a row is, in words."""
        return f"{self.unit} {self.lines[row]}"

    def cells(self, column: str | int) -> list[str]:
        """One column, by name or position. A column that the file lacks is all empty."""
        if isinstance(column, str):
            if column not in self.columns:
                return [""] * len(self.rows)
            if self.columns.count(column) > 1:
                raise InputError(f"{self.path} has two columns named '{column}'. Remove or rename one.")
            column = self.columns.index(column)
        return [row[column] if column < len(row) else "" for row in self.rows]

    def only(self, rows: Sequence[int]) -> "Sheet":
        return replace(self, rows=[self.rows[row] for row in rows], lines=[self.lines[row] for row in rows])

    def with_column(self, name: str, cells: Sequence[str]) -> "Sheet":
        """The sheet with these cells in a column, which is added if it lacks it."""
        columns = self.columns if name in self.columns else (*self.columns, name)
        place = columns.index(name)
        width = len(self.columns)
        whole = (row[:width] + [""] * (width - len(row)) for row in self.rows)
        rows = [[*row[:place], cell, *row[place + 1 :]] for row, cell in zip(whole, cells, strict=True)]
        return replace(self, columns=columns, rows=rows)

    def numbers(self, column: str | int, optional: bool = False) -> NDArray[np.float64]:
        """One column as numbers. An empty cell is NaN if `optional`, and a mistake otherwise."""
        name = column if isinstance(column, str) else f"column {column + 1}"
        cells = self.cells(column)
        values = np.full(len(cells), np.nan)
        problems = []
        for row, cell in enumerate(cells):
            if cell and is_number(cell):
                values[row] = value = as_number(cell)
                if abs(value) > MAX_MAGNITUDE:
                    problems.append(f"{self.at(row)}: {name} {cell} is past the limit of {MAX_MAGNITUDE:g}")
            elif cell or not optional:
                problems.append(f"{self.at(row)}: {name} " + (f"'{cell}' is not a number" if cell else "is empty"))
        if problems:
            raise mistakes(self.path, problems, "Write numbers as 1250.5, with no unit and no thousands mark.")
        self._refuse_thousands(name, cells)
        return values

    def seconds(self, column: str | None) -> list[float | None]:
        """One column of times, written as seconds or as on a clock. An empty cell is None."""
        if column is None:
            return [None] * len(self.rows)
        cells = self.cells(column)
        clocks = [_CLOCK.fullmatch(cell) if ":" in cell else None for cell in cells]
        plain = [["" if clock or cell.lower() == "nat" else cell] for cell, clock in zip(cells, clocks, strict=True)]
        numbers = replace(self, columns=(column,), rows=plain).numbers(column, optional=True).tolist()
        times = (_clock_seconds(clock) if clock else number for clock, number in zip(clocks, numbers, strict=True))
        return [None if math.isnan(time) else time for time in times]

    def _refuse_thousands(self, name: str, cells: list[str]) -> None:
        """1,250 is one and a quarter only where the rest of the column, or the separator, says so."""
        marked = {mark: [cell for cell in cells if mark in cell] for mark in ",."}
        for mark, other in (",.", ".,"):
            usual = not marked[other] and (mark == "." or self.separator == ";")
            if marked[mark] and not usual and all(map(_THOUSANDS.fullmatch, marked[mark])):
                cell = marked[mark][0]
                raise InputError(
                    f"{self.path}, {self.at(cells.index(cell))}: {name} '{cell}' could be a decimal or a "
                    "number of thousands. Use one decimal point throughout, and no thousands separator."
                )


def require_file(path: Path) -> None:
    """Stop unless a table's file is there and within the limit of size."""
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a table.")


def require_few_rows(path: Path, rows: int) -> None:
    """Stop if a table is past the limit of rows."""
    if rows > MAX_ROWS + MAX_TITLE_LINES:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit.")


def read_text(path: Path) -> str:
    require_file(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def column_name(cell: str) -> str:
    """The name that a header's cell gives its column."""
    return _SECONDS.sub("", canonical(cell))


def is_header(row: Sequence[str], columns: tuple[str, ...]) -> bool:
    """Whether a row repeats the header, as in tables joined end to end."""
    if not columns or (row[0].isascii() and row[0][:1].lower() != columns[0][:1]):  # settles most rows quickly
        return False
    return column_name(row[0]) == columns[0] and tuple(map(column_name, row)) == columns


def lacking_columns(columns: Sequence[str], required: Required) -> list[str]:
    """The required columns that a header has under none of their names."""
    choices = ((names,) if isinstance(names, str) else names for names in required)
    return [names[0] for names in choices if not set(names) & set(columns)]


def no_header(path: Path, nearest: Sequence[str], required: Required, advice: str = "") -> InputError:
    """The error for a table whose likeliest header is `nearest`."""
    names = ", ".join(lacking_columns((), required))
    if not any(nearest):
        return InputError(f"{path} is empty. It needs a header with the columns {names}.")
    return InputError(
        f"{path} has no column {' or '.join(map(repr, lacking_columns(nearest, required)))}. "
        f"Its header reads {', '.join(nearest)[:200]!r}. Name the columns {names}{advice}."
    )


def _header(path: Path, lines: Iterator[str], required: Required) -> tuple[int, str, tuple[str, ...]]:
    """The line that names the required columns, and the separator under which it does."""
    nearest: tuple[str, ...] = ()
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            columns = tuple(map(column_name, cells))
            if not lacking_columns(columns, required):
                return number, separator, columns
            nearest = min(nearest, columns, key=lambda names: (len(lacking_columns(names, required)), -len(names)))
    raise no_header(path, nearest, required, ", with commas, semicolons or tabs between them")


def read_sheet(path: Path, required: Required = (), separator: str = ";") -> Sheet:
    """The rows under the header that names `required`. With none required: all rows, cut at `separator`."""
    text = read_text(path)
    require_few_rows(path, text.count("\n"))
    stream = io.StringIO(text)
    above, separator, columns = _header(path, stream, required) if required else (0, separator, ())
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    rows = []
    lines = []
    problems = []
    line = above + 1
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if above + reader.line_num > line and any("\n" in cell and _SWALLOWED.search(cell) for cell in row):
                problems.append(f"line {line}: a quotation mark is left open, and takes in the rows below")
            elif columns and any(row[len(columns) :]):
                problems.append(f"line {line}: {len(row)} cells under {len(columns)} columns")
            elif any(row) and not is_header(row, columns):
                rows.append(row)
                lines.append(line)
            line = above + reader.line_num + 1
    except csv.Error as error:
        problems.append(f"line {line}: {error}")
    if problems:
        raise mistakes(path, problems, f"Put a cell that holds {separator!r} between quotation marks, and close each.")
    if not rows:
        raise InputError(f"{path} has no rows.")
    return Sheet(path, separator, columns, rows, lines)
