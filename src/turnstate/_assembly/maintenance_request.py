"""A request of our own, such as the summariser's: instructions, and some of the log as data."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from .._base.ranges import ranges
from .._events.kinds import Span
from .._formats import encode
from .._formats.parts import Draft
from .._formats.structured import answer_params
from .._state.delimit import written
from .._state.state import State
from .assemble import Ask, Assembled, definition_tokens


class Prompt(NamedTuple):
    instructions: str
    data: str
    events: list[int]
    """Those that `data` quotes."""
    most_output: int
    schema: dict[str, Any] | None = None


def assemble_maintenance(state: State, ask: Ask, prompt: Prompt) -> Assembled:
    params = answer_params(ask.format, ask.model, prompt.schema, prompt.most_output, ask.params)
    ask, meter = replace(ask, params=params), ask.meter
    system, data = written("system", prompt.instructions), written("user", prompt.data)
    draft = Draft(
        format=ask.format, model=ask.model, system=[system.turn], turns=[data.turn], params=params
    )
    layers = {
        "tools": definition_tokens(ask, meter),
        "instructions": meter.entry(system),
        "recent": meter.entry(data),
    }
    return Assembled(
        before=[],
        body=encode(draft).body,
        head="",
        estimate=sum(layers.values()),
        layers=layers,
        budget=None,
        cached=0,
        rebuild=None,
        account={"held": ranges(prompt.events), "gone": [Span(1, state.seq, "unread")]},
        sources=[],
    )
