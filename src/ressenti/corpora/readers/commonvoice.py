"""Common Voice, one locale or a folder of them. Only its tables are read: `clips/` can hold a million files."""

import os
from collections.abc import Iterator
from pathlib import Path

from ressenti.base.errors import InputError
from ressenti.corpora.items import Clip, Item, Sex

SEXES: dict[str, Sex] = {"female": "female", "female_feminine": "female", "male": "male", "male_masculine": "male"}
MAX_DEPTH = 3


def _locales(root: Path) -> Iterator[Path]:
    for folder, folders, _ in os.walk(root, followlinks=True):
        if "clips" in folders:
            yield Path(folder)
        deeper = "clips" not in folders and len(Path(folder).relative_to(root).parts) < MAX_DEPTH
        folders[:] = sorted(name for name in folders if deeper and name[0] != "." and name != "__MACOSX")


def _rows(table: Path) -> Iterator[dict[str, str]]:
    # Split by hand, since sentences hold unbalanced quotation marks and stray carriage returns.
    with table.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
        columns = next(lines, "").rstrip("\r\n").split("\t")
        if not {"client_id", "path"} <= set(columns):
            raise InputError(f"{table} has no columns client_id and path between tabs. Use Common Voice's own table.")
        for line in lines:
            row = dict(zip(columns, line.rstrip("\r\n").split("\t"), strict=False))
            if row.get("path") and row.get("client_id"):
                yield row


def read(root: Path, tables: str = "validated train dev test") -> Iterator[Item]:
    """Each clip of `tables` once: they overlap, and so do successive releases."""
    seen = set()
    for locale in _locales(root):
        for table in filter(Path.is_file, (locale / f"{name}.tsv" for name in tables.split())):
            for row in _rows(table):
                path = locale / "clips" / Path(row["path"]).name
                if path.stem not in seen:
                    seen.add(path.stem)
                    yield Item(
                        path.stem,
                        Clip(path),
                        row["client_id"],
                        sex=SEXES.get(row.get("gender", "")),
                        text=row.get("sentence") or None,
                        language=row.get("locale") or locale.name,
                    )
    if not seen:
        raise InputError(f"{root} holds no Common Voice locale: a folder with clips/ and validated.tsv in it.")
