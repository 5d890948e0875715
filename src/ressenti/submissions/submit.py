"""From a model's local results to files on a board, ready for a pull request."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ressenti.base.errors import InputError, listed, unknown
from ressenti.base.files import whole_folder, write_text
from ressenti.base.progress import note
from ressenti.leaderboard import layout
from ressenti.leaderboard.card_from_record import record_of
from ressenti.leaderboard.cards import card_fields, card_text, read_card
from ressenti.leaderboard.catalogue import load_catalogue
from ressenti.leaderboard.reading import Found, read_results
from ressenti.leaderboard.reruns import result_digest
from ressenti.leaderboard.verification import identity_problems, result_problems
from ressenti.models.locating import holds_weights, local_path
from ressenti.models.names import pinned, split_variant, with_variant
from ressenti.models.record import LAST, copy_record, find_record
from ressenti.results.aliases import scored_name
from ressenti.results.consistency import odd_ones_out
from ressenti.results.files import read_result, result_path, results_folder, write_result
from ressenti.results.schema import ModelInfo, Result
from ressenti.submissions.card_completion import complete_card, known_fields, seen_corpora

MAX_WEIGHTS_BYTES = 50_000_000
_TOO_LARGE = (
    f"--weights takes a model on disk of at most {MAX_WEIGHTS_BYTES // 10**6} MB. "
    "Publish a larger one elsewhere, and give its address with --url."
)
EXPORT_FILES = ("config.json", "preprocessor_config.json", "processor_config.json", "model.safetensors", "README.md")


@dataclass(frozen=True)
class Submission:
    board: Path
    files: list[Path]


def nearest_board() -> Path:
    """Return the leaderboard/ of the checkout that the user is in, or else the one here."""
    name = layout.public_board().name
    above = (folder / name for folder in (Path(), *Path.cwd().parents) if (folder / ".git").exists())
    return next((board for board in above if layout.is_board(board)), Path(name))


def _weights_on_disk(model: str) -> Path | None:
    path = local_path(model)
    return path if path and holds_weights(path) else None


def _loads(model: str, info: ModelInfo) -> bool:
    """Whether `model` is the source that a result records, with or without its commit."""
    names = (info.source, pinned(info.source, info.revision)) if info.source else ()
    return split_variant(model) in map(split_variant, names)


def _results_of(model: str, path: Path | None, sources: Sequence[Path]) -> list[Found]:
    """A file's results are found by its weights, whatever they were named. Anything else is a name."""
    found, problems = read_results([source for source in sources if source.exists()])
    for problem in problems:
        note(f"left out {problem}")
    where = ", ".join(map(str, sources))
    if path:
        from ressenti.encoders.loading import load_encoder  # only a file needs torch

        info = load_encoder(f"{path.absolute()}{split_variant(model)[1]}", device="cpu").info
        own = [
            one for one in found if (one.result.model.digest, one.result.model.settings) == (info.digest, info.settings)
        ]
        if not own:
            raise InputError(
                f"no result in {where} comes from the weights now in {path}. "
                f"Run `ressenti evaluate {model} --suite multilingual-2`, or give --results the folder that holds them."
            )
        return own
    own = [one for one in found if split_variant(one.result.model.name) == split_variant(model)]
    own = own or [one for one in found if _loads(model, one.result.model)]
    if not own:
        error = unknown("model", model, {one.result.model.name for one in found})
        raise InputError(f"{where}: {error} Score it with `ressenti evaluate`, or give --results the right folder.")
    if len({(one.result.model.digest, one.result.model.settings) for one in own}) > 1:
        raise InputError(
            f"the results of {model} in {where} come from different weights. Give the model's path instead."
        )
    return own


def _board_name(given: str | None, model: str, found: Sequence[Found], there: Iterable[Result]) -> str | None:
    """The name given, or else that of these weights on the board. A variant's name always says which it is."""
    own = [one.result.model for one in found]
    name = given or next((result.model.name for result in there if result.model.digest == own[0].digest), None)
    variant = split_variant(own[0].name)[1]
    if given and (claimed := split_variant(given)[1]) not in variant:
        raise InputError(f"{model} was scored as {own[0].name}, so its name may not end in {claimed}.")
    if variant:
        return with_variant(name or own[0].name, variant)
    return name and split_variant(name)[0]


def _eligible(found: Sequence[Found], name: str | None) -> list[Result]:
    """The results that the public board takes, under the one name that the model will have there."""
    catalogue = load_catalogue()
    chosen = {}
    refusals = []
    for one in found:
        if problems := result_problems(one.result, catalogue, public=True):
            refusals.append(f"{one.path}: {problems[0]}")
        else:
            chosen[one.path] = read_result(one.path)
    if not chosen:
        remedy = "Score the model on a published task first, as with `ressenti evaluate MODEL --suite multilingual-2`."
        raise listed("none of this model's results can go on the public board:", refusals, remedy)
    for refusal in refusals:
        note(f"left out {refusal}")
    names = sorted({result.model.name for result in chosen.values()})
    if not name and len(names) > 1:
        raise InputError(f"these weights were scored as {' and as '.join(names)}. Choose one name with --name.")
    origin = max((result.model for result in chosen.values()), key=lambda one: (bool(one.source), bool(one.revision)))
    changes = {"name": name or names[0], "source": origin.source, "revision": origin.revision}
    unique = {(result.task.name, result.protocol.name): result for result in reversed(chosen.values())}
    return [one.model_copy(update={"model": one.model.model_copy(update=changes)}) for _, one in sorted(unique.items())]


def _refuse_conflicts(results: Mapping[Path, Result], there: dict[Path, Result]) -> None:
    # Keyed apart from the files that they will replace, which must not be another model's.
    together = there | {Path(f"new {path.name}"): result for path, result in results.items()}
    problems = [line for line in identity_problems(together) + odd_ones_out(together) if line.startswith("new ")]
    if problems:
        raise listed("this submission conflicts with the board:", problems, "A new model needs a --name of its own.")


def _unchanged(before: Result, result: Result) -> bool:
    """A result that only gains a commit is left as it is, since rewriting it would lose its mark of a rerun."""
    model = result.model.model_copy(update={"revision": before.model.revision})
    return result_digest(before) == result_digest(result.model_copy(update={"model": model}))


def _export(path: Path, rows: Sequence[ModelInfo], folder: Path, licence: str, found: Sequence[Found]) -> None:
    """Put a model's weights on the board, once they are seen to load there as each row that will read them."""
    from ressenti.encoders.loading import load_encoder
    from ressenti.submissions.export import fill_export

    with whole_folder(folder) as partial:
        if path.is_file() or (path / LAST).is_file():
            fill_export(path, partial, split_variant(rows[0].name)[0], licence, found)
        elif not (path / "model.safetensors").is_file():
            raise InputError(f"{path} has no model.safetensors, the one form of weights that the board keeps.")
        else:
            for name in EXPORT_FILES:
                if (path / name).is_file():
                    shutil.copyfile(path / name, partial / name)
            copy_record(path, partial)
        if (partial / "model.safetensors").stat().st_size > MAX_WEIGHTS_BYTES:  # with all that the encoder leaves out
            raise InputError(_TOO_LARGE)
        for row in rows:
            held = load_encoder(f"{partial.absolute()}{split_variant(row.name)[1]}", device="cpu").info
            if (held.digest, held.settings) != (row.digest, row.settings):
                remedy = "Drop --weights." if row is rows[0] else "Give this model a --name of its own."
                raise InputError(f"the board's copy of {path} would not be {row.name} as it was scored. {remedy}")


def submit(
    model: str,
    given: Mapping[str, object],
    card_file: Path | None = None,
    results: Sequence[Path] = (),
    board: Path | None = None,
    weights: bool = False,
) -> Submission:
    """Put a model's results and its card on a board.

    `given` holds card fields. They win over the card file's, the board's own card's and the record's, in turn.
    """
    board = board or nearest_board()
    local = _weights_on_disk(model)
    typed = (card_fields(card_file) if card_file else {}) | {key: value for key, value in given.items() if value}
    name = str(typed.get("name") or "").strip() or None
    results = results or [results_folder()]
    found = _results_of(model if local else scored_name(model, results), local, results)
    boards = [folder for folder in (layout.public_board(), board) if layout.is_board(folder)]
    there = {one.path: one.result for one in read_results(boards)[0]}
    chosen = _eligible(found, _board_name(name, model, found, there.values()))
    info = chosen[0].model
    files = {result_path(board / layout.RESULTS, result): result for result in chosen}
    _refuse_conflicts(files, there)
    if weights and (local is None or 4 * info.parameters > MAX_WEIGHTS_BYTES):
        raise InputError(_TOO_LARGE)

    place = layout.card_place(board, info.name)
    earlier = next(
        (file for file in (place, layout.card_place(layout.public_board(), info.name)) if file.is_file()), None
    )
    scored = record_of(found)  # the model may have been scored on another machine
    record = (find_record(local) if local else None) or scored
    if record:
        record = record.model_copy(update={"checked": scored.checked if scored else ()})
    fields = known_fields(info, record) | (card_fields(earlier) if earlier else {}) | typed | {"name": info.name}
    seen = [*seen_corpora(local, {result.task.corpus for result in chosen}), *(scored.seen if scored else ())]
    card = complete_card(fields, seen, card_file or f"the card of {info.name}")

    written = [place, *files]
    if weights and local:
        folder = layout.weights_place(board, info.name)
        written.append(folder)
        plain = split_variant(info.name)[0]  # all of a model's variants read one folder
        others = {one.model.name: one.model for one in there.values() if split_variant(one.model.name)[0] == plain}
        _export(local, [info, *(row for row in others.values() if row.name != info.name)], folder, card.licence, found)
    if not place.is_file() or read_card(place) != card:
        write_text(place, card_text(card))
    for file, result in files.items():
        if not file.is_file() or not _unchanged(read_result(file), result):
            write_result(result, file)
    return Submission(board, written)
