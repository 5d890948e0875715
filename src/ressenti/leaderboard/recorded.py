"""What pretraining records say of a model, in the terms of a card."""

from collections.abc import Sequence

from ressenti.checkpoints.record import Record
from ressenti.leaderboard.reading import Found

Fields = dict[str, object]


def training_fields(record: Record) -> Fields:
    sources = []
    for source in record.sources:
        # A folder that no card or credit describes could hold anything, except what `pretrain` compared it with.
        doubt = {"undisclosed": True, "checked": [name for name in record.checked if name not in record.seen]}
        identified = source.corpus or source.credit
        sources.append(source.model_dump() | {"hours": float(f"{source.hours:.4g}")} | ({} if identified else doubt))
    fields: Fields = {"data": sources, "seen": record.seen}
    if origin := record.continued_from:
        fields["continued_from"] = {"name": origin.name} | (training_fields(origin.record) if origin.record else {})
    return fields


def record_of(results: Sequence[Found]) -> Record | None:
    """The record beside one model's results, whose `seen` gains every published corpus that it was found to share."""
    known = [(one.result.task, one.history) for one in results if one.history]
    if not known:
        return None
    record = known[0][1].record
    shared = [task.corpus for task, history in known if history.heard and not task.private]
    return record.model_copy(update={"seen": tuple(dict.fromkeys([*record.seen, *shared]))})
