"""Recording that something was forgotten."""

from ..._base.errors import InvalidInput
from ..._events.kinds import Missed, Record
from ..inputs import EventRef, number_of, text_of
from ..journal import Batch

_FACT_CHARS = 2_000


def missed(fact: str, source: EventRef | None) -> Missed:
    if not text_of("the fact", fact).strip():
        raise InvalidInput("the fact is empty")
    if len(fact) > _FACT_CHARS:
        raise InvalidInput(f"the fact has {len(fact):,} characters; the limit is {_FACT_CHARS:,}")
    return Missed(fact=fact, source=None if source is None else number_of(source))


def flag(batch: Batch, new: Missed) -> Record:
    if new.source is not None and not (said := batch.journal.fetch(new.source).payload).for_model:
        raise InvalidInput(f"event {new.source} is of kind {said.kind!r}, so cannot be a source")
    return batch.add(new)
