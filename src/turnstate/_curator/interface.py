"""What the assembler asks of a curator.

A curator has two jobs: to say when a request that fits is worth shortening all the same, and to
choose what leaves and what stands for it. It is given a state and returns data. The assembler logs
that data as a `Rebuilt` event with the curator's name, and from then on the fold applies the event
with no curator at all. So a curator can be tuned or replaced without changing any old session, and
it must expect notes that another curator wrote. Those of a sort that it does not know are text.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from .._base.ranges import Range
from .._events.kinds import Note, Stub
from .._settings.recipe import Prices
from .._settings.rules import Rule
from .._settings.tool_roles import ToolRole
from .._state.state import State
from .._tokens.meter import Meter


class Scene(NamedTuple):
    """What a curator may look at."""

    state: State
    meter: Meter
    room: int
    """The tokens that the steps and the digest may take together."""
    size: int
    """The tokens that they take now."""
    rules: Sequence[Rule]
    prices: Prices
    warm: bool
    """Whether the provider should still have the last request in its cache."""
    roles: Mapping[str, ToolRole]
    """What the recipe and the request's definitions say about tools, by name or pattern."""


class Curation(NamedTuple):
    """What one rebuild does. `Rebuilt` describes all fields but `size`."""

    dropped: list[Range]
    stubs: list[Stub]
    notes: list[Note]
    since: int | None
    size: int
    """Of the steps and the digest afterwards. It is over the room only if nothing more could go."""
    end: int | None = None

    @property
    def changes(self) -> bool:
        return bool(self.dropped or self.stubs or self.since is not None)


class Curator(Protocol):
    @property
    def name(self) -> str:
        """It is logged with each rebuild."""

    def due(self, scene: Scene) -> str | None:
        """The reason to rebuild a request that fits, if there is one."""

    def curate(self, scene: Scene) -> Curation:
        """What should leave so that the request fits, with room to grow."""
