"""Giving a session a title and metadata."""

from collections.abc import Mapping
from typing import Any

from .._base.data import dumps, plain
from .._base.errors import InvalidInput
from .._events.kinds import Described, Record
from .._stores.listing import description_in, latest_description
from .inputs import optional_text
from .journal import Batch, Journal

MAX_TITLE = 1_000
MAX_METADATA = 16_384


def describe(
    journal: Journal, title: str | None, metadata: Mapping[str, Any] | None
) -> Record | None:
    title = optional_text("title", title)
    if title and len(title) > MAX_TITLE:
        raise InvalidInput(f"title has {len(title):,} characters; the limit is {MAX_TITLE:,}")
    if not isinstance(metadata, Mapping | None):
        raise InvalidInput(f"metadata must be a dict, not {type(metadata).__name__}")
    data = plain(metadata, "metadata")
    if (size := len(dumps(data))) > MAX_METADATA:
        raise InvalidInput(f"metadata is {size:,} bytes of JSON; the limit is {MAX_METADATA:,}")

    def build(batch: Batch) -> list[Record]:
        latest = latest_description(journal.log, batch.start.head.id)
        old = description_in(latest)
        new = Described(
            title=old.title if title is None else title or None,
            metadata=old.metadata if data is None else data,
        )
        # As JSON, because Python takes True and 1 to be equal.
        if dumps(batch.masked(new)) == dumps(old):
            return [latest] if latest else []
        return [batch.add(new)]

    return next(iter(journal.write(build)), None)
