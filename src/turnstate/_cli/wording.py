"""Events in words, for `log` and `show`."""

import json

from .._session.events import Event

_BRIEF = 70


def words(event: Event) -> str:
    """What a message says and calls; for another event, its fields."""
    calls = [f"{call.name}({call.raw_arguments})" for call in event.calls]
    if said := "\n".join(filter(None, [event.text, *calls])):
        return said
    data = event.data
    if event.kind == "request":
        return f"{sum(data['layers'].values()):,} tokens to {data['model']} ({data['format']})"
    if event.kind == "rebuild":
        return f"{data['why']}: from {data['before']:,} to {data['after']:,} tokens"
    return json.dumps(data.get("items", data), ensure_ascii=False)


def brief(text: str) -> str:
    text = " ".join(text.split(maxsplit=_BRIEF)[:_BRIEF])
    return text if len(text) <= _BRIEF else f"{text[: _BRIEF - 3]}..."
