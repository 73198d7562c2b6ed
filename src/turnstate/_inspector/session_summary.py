"""The title and the cost that the list of sessions gives for each."""

from typing import NamedTuple

from msgspec import Struct

from .._analysis.wording import brief
from .._curator.speech import passages_of
from .._events.kinds import Usage, UserSaid
from .._formats import read
from .._formats.price_list import list_price
from .._stores.browsing import Listed, earliest, skim
from .._stores.listing import description_in, latest_description
from .._stores.log import Head, Log

_MOST_MESSAGES = 20


def title(log: Log, session: Listed) -> str:
    """The title that it was given, or else the start of what the person first typed."""
    if given := description_in(latest_description(log, session.id)).title:
        return brief(given)
    for seq in earliest(log, session.id, UserSaid.kind, _MOST_MESSAGES):
        said = log.pick(session.id, [seq])[seq].payload
        if isinstance(said, UserSaid) and not said.recap:
            for sort, text in passages_of(read(said.format, said.role, said.items)):
                if sort == "typed":
                    return brief(text)
    return ""


class _Call(Struct):
    """The fields of a request and of its reply that its price needs."""

    model: str = ""
    request: int | None = None
    usage: Usage | None = None


class Cost(NamedTuple):
    dollars: float
    whole: bool
    """False if some replies have no reported usage or no listed price."""


def cost(log: Log, session: Listed) -> Cost | None:
    """The reported usage at list prices. What a fork copied was paid for by its parent."""
    shapes = dict.fromkeys(("request", "assistant", "answer"), _Call)
    first = (session.forked_at or 0) + 1
    models: dict[int | None, str] = {}
    paid, whole = [], True
    for seq, at, call in skim(log, Head(session.id, session.events), shapes, first):
        if call.model:
            models[seq] = call.model
            continue
        usage, model = call.usage, models.get(call.request)
        if (
            usage
            and usage.input
            and model
            and (price := list_price(model, at=at, tokens=usage.input))
        ):
            paid.append(price.of(usage))
        else:
            whole = False
    return Cost(sum(paid), whole) if paid else None
