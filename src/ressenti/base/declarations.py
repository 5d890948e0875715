"""Finding and reading what people declare in YAML: cards, recipes, protocols, tasks and suites."""

import os
import re
from collections.abc import Collection, Hashable
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ressenti.base.errors import InputError, did_you_mean, listed, unknown
from ressenti.base.text import canonical

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
SUFFIXES = (".yaml", ".yml")

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the declarations inside the package; a checkout has them at its top.
BUILT_IN = _PACKAGE / "declared" if (_PACKAGE / "declared").is_dir() else _PACKAGE.parents[1]


class Declaration(BaseModel):
    """Frozen, and strict about its keys, so that a misspelt one is never ignored."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )
    ALWAYS_DIGESTED: ClassVar[str] = ""
    """The keys that released digests cover even at their defaults. Never add to it."""

    def digested(self) -> dict[str, Any]:
        """The content that a digest covers. A newer key is left out at its default, so adding one moves no digest."""
        content = self.model_dump(mode="json", include=set(self.ALWAYS_DIGESTED.split()))
        content |= self.model_dump(mode="json", exclude_defaults=True)
        return content | {
            key: part.digested() for key, part in self if key in content and isinstance(part, Declaration)
        }


Model = TypeVar("Model", bound=BaseModel)


_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
"""libyaml's parser is several times faster, and PyYAML's wheels have it."""


class _Loader(_SafeLoader):  # type: ignore[misc]
    """YAML in which speaker `03`, language `no` and dates stay text, `1e-3` is a number, and no key comes twice."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return dict(super().construct_mapping(node, deep))


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,17})",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?[0-9]{1,4}[eE][-+]?[0-9]{1,2}",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)


def parse_yaml(content: bytes | str, source: object) -> Any:
    """The value of a YAML text. `source` names it in errors."""
    try:
        depth = 0
        for event in yaml.parse(content, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"{source} is nested more than {MAX_DEPTH} levels deep, which is the limit.")
            if isinstance(event, yaml.AliasEvent):
                raise InputError(f"{source} uses a YAML alias (*{event.anchor}). Write the value out instead.")
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        text = content if isinstance(content, str) else content.decode(errors="replace")
        hint = " Indent with spaces, not tabs." if re.search(r"^ *\t", text, re.MULTILINE) else ""
        if "\xa0" in text:
            hint += " It holds a no-break space, as text copied from a page may: type a plain one in its place."
        raise InputError(f"{source}{line} is not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None


_parsed_once = lru_cache(maxsize=1024)(parse_yaml)
"""One command reads a card hundreds of times. The key is the content, so an edited file is parsed again."""


def read_yaml(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a declaration.")
    return deepcopy(_parsed_once(path.read_bytes(), path))


class Invalid(InputError):
    """A declaration's mistakes, each under the path of its field."""

    def __init__(self, source: object, mistakes: list[tuple[tuple[int | str, ...], str]]) -> None:
        super().__init__(source, mistakes)
        self.source = source
        self.fields = [field for field, _ in mistakes]
        self.problems = [f"{'.'.join(map(str, field))}: {text}" if field else text for field, text in mistakes]

    def __str__(self) -> str:
        return str(listed(f"{self.source} needs correcting:", self.problems))


def validate(model: type[Model], value: object, source: object) -> Model:
    """Check `value` against `model`, reporting every mistake at once with its field's path."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        mistakes = []
        for found in error.errors():
            text = found["msg"].removeprefix("Value error, ")
            if found["type"] == "extra_forbidden":
                text = "unknown key." + did_you_mean(str(found["loc"][-1]), model.model_fields)
            mistakes.append((found["loc"], text))
        raise Invalid(source, mistakes) from None


def read_declaration(model: type[Model], path: Path) -> Model:
    return validate(model, read_yaml(path), path)


def declared(folder: str) -> dict[str, Path]:
    """The declarations of one kind, such as "benchmark/tasks", by name.

    One in a RESSENTI_PATH folder hides a built-in one of the same name, and an earlier folder hides a later one.
    """
    roots = [Path(root).expanduser() for root in os.environ.get("RESSENTI_PATH", "").split(os.pathsep) if root]
    for root in roots:
        if not root.is_dir():
            raise InputError(f"RESSENTI_PATH names {root}, which is not a folder.")
    places = [place for root in reversed([*roots, BUILT_IN]) if (place := root / folder).is_dir()]
    return dict(_by_name(tuple((place, frozenset(os.listdir(place))) for place in places)))  # noqa: PTH208


@lru_cache(maxsize=64)
def _by_name(listings: tuple[tuple[Path, frozenset[str]], ...]) -> dict[str, Path]:
    """One command asks hundreds of times. The key holds each folder's file names, so a new file is seen."""
    paths = (place / name for place, names in listings for name in sorted(names) if not name.startswith("."))
    return dict(sorted({path.stem: path for path in paths if path.suffix.lower() in SUFFIXES}.items()))


def find(folder: str, name: str | Path, kind: str) -> Path:
    """The file of a declaration, given by name or by path."""
    if Path(name).suffix.lower() in SUFFIXES:
        return Path(name)
    known = declared(folder)
    if str(name) not in known:
        raise unknown(kind, str(name), known)
    return known[str(name)]


def is_built_in(path: Path, folder: str) -> bool:
    return path.resolve().parent == (BUILT_IN / folder).resolve()


def _known_format(version: int) -> int:
    if version != 1:
        raise ValueError(f"this version of Ressenti reads format 1, not {version}. Upgrade Ressenti")
    return version


Format = Annotated[int, AfterValidator(_known_format)]
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
"""Marks a list that may be written as its only member."""
AnyCase = BeforeValidator(lambda value: canonical(value) if isinstance(value, str) else value)
"""Marks a keyword that may be typed in any letter case."""
Name = Annotated[str, Field(min_length=1), AfterValidator(canonical)]
"""A class or a target: letter case and spacing make no difference."""


def lowered_keys(content: object, path: Path) -> dict[str, Any]:
    """A mapping that was read from `path`, with its keys in lower case."""
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines.")
    keys = {str(key).strip().lower(): value for key, value in content.items()}
    if len(keys) < len(content):
        raise InputError(f"{path} gives one key twice, in different letter case. Remove one.")
    return keys


def given_keys(content: object, path: Path) -> dict[str, Any]:
    """The same, without the keys that were left empty."""
    return {key: value for key, value in lowered_keys(content, path).items() if value is not None}


def named_content(path: Path, name: str) -> dict[str, object]:
    """A declaration's keys, in lower case, with the name that its file gives it."""
    keys = given_keys(read_yaml(path), path)
    if keys.get("name", path.stem) != path.stem:
        raise InputError(f"{path} says 'name: {keys['name']}', but its name is the file's. Remove that line.")
    return keys | {"name": name}


def as_declared(name: object, known: Collection[str]) -> object:
    """The declared name that `name` stands for, in whatever letter case it was typed."""
    if not isinstance(name, str) or name in known:
        return name
    return next((other for other in known if canonical(other) == canonical(name)), name)
