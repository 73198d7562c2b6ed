"""What masking does with each field of each kind of event.

Every field needs a decision here, and so does every field of a struct inside an event. A masked
session refuses to log an event with a field that has none, so a new field cannot leak by default.
"""

from enum import Enum, auto
from functools import cache

from msgspec import Struct

from .._base.errors import TurnstateError
from .._events import kinds


class Decision(Enum):
    MASKED = auto()
    """Text or JSON data from outside. It is masked as the event is logged."""
    MESSAGE = auto()
    """Content in a provider's format. It is masked, and the format's own words are spared."""
    NESTED = auto()
    """A struct, or a list or dict of structs, whose fields have decisions of their own."""
    EARLIER = auto()
    """It is masked before the event is built, because it is compared with what is stored."""
    COPIED = auto()
    """It is taken from events or model answers that have been through the mask already."""
    SAFE = auto()
    """A number, a flag, a fingerprint, or a word chosen by turnstate or by the provider."""
    EXEMPT = auto()
    """The application's ids, settings and code, which docs/privacy.md lists as not masked."""


def _fields(**names: str) -> dict[str, Decision]:
    return {name: Decision[how.upper()] for how, listed in names.items() for name in listed.split()}


_WIRE = _fields(message="items", safe="format")
_SAID = _WIRE | _fields(safe="joined recap")
_INSTRUCTED = _WIRE | _fields(masked="version", earlier="name")
_DERIVED = _fields(nested="rejected", safe="request through")

DECISIONS: dict[type[Struct], dict[str, Decision]] = {
    kinds.Answered: _WIRE | _fields(nested="usage", safe="request finish"),
    kinds.Approved: _fields(masked="steps by", safe="revision"),
    kinds.AssistantSaid: _SAID
    | _fields(
        masked="withheld",
        nested="usage",
        exempt="model",
        safe="request finish interrupted unseen follows mark",
    ),
    kinds.Changed: _DERIVED
    | _fields(masked="why", nested="changes", earlier="name", safe="version stamp by"),
    kinds.Cleared: _fields(masked="name why", safe="done"),
    kinds.Completed: _fields(safe="revision step by"),
    kinds.Configured: _fields(exempt="recipe subject", nested="known", safe="needs salt"),
    kinds.Corrected: _WIRE | _fields(masked="why", safe="event role"),
    kinds.Declared: _fields(
        earlier="name defaults", exempt="fields hidden protected", safe="version scope update share"
    ),
    kinds.Described: _fields(masked="title metadata"),
    kinds.Excluded: _fields(masked="why", safe="event reason"),
    kinds.Expired: {},
    kinds.FactsFound: _DERIVED | _fields(nested="facts", safe="by"),
    kinds.Failed: _fields(masked="error", nested="overflow", safe="request"),
    kinds.Forked: _fields(exempt="parent", safe="at"),
    kinds.HandedOff: _INSTRUCTED | _fields(masked="to"),
    kinds.Instructed: _INSTRUCTED,
    kinds.Missed: _fields(masked="fact", safe="source"),
    kinds.Moved: _fields(masked="name text why", copied="states", safe="retry"),
    kinds.Noted: _fields(masked="name text why quote", safe="sort source by said_by said_at"),
    kinds.Noticed: _DERIVED,
    kinds.Proposed: _fields(masked="steps", safe="revision by"),
    kinds.Provided: _fields(
        masked="text origin", copied="name", nested="loans", safe="sort sources"
    ),
    kinds.Rebuilt: _fields(
        masked="why",
        nested="stubs notes",
        safe="by curator dropped shed since end before after cost saving",
    ),
    kinds.Requested: _fields(
        copied="purpose",
        exempt="model lists recall",  # The lists have tools and params, and otherwise copy the log.
        nested="caching",
        safe="format base check head estimate layers budget cached rebuild labels",
    ),
    kinds.Revised: _WIRE | _fields(masked="why", safe="event role"),
    kinds.Rewound: _fields(masked="why", safe="before branch resumes side"),
    kinds.Scrubbed: _fields(safe="reason events"),
    kinds.Setback: _fields(masked="why", copied="purpose", safe="request"),
    kinds.Struck: _fields(copied="fact quote", safe="event"),
    kinds.Summarised: _DERIVED | _fields(nested="lines", safe="retired"),
    kinds.SystemSaid: _SAID,
    kinds.ThreadClosed: _fields(safe="opened last outcome"),
    kinds.ThreadOpened: _fields(masked="name"),
    kinds.Tombstone: _fields(safe="was reason mark"),
    kinds.ToolSaid: _SAID | _fields(nested="loans", safe="denied sources repair unseen"),
    kinds.UserSaid: _SAID,
    # The structs inside events.
    kinds.Caching: _fields(safe="ttl head_ttl only_end tools order schema instructions breaks"),
    kinds.Change: _fields(masked="value", copied="quote", safe="event"),
    kinds.FactValue: _fields(
        masked="text", copied="name quote", safe="event at quoted adds vital pinned until"
    ),
    kinds.KnownValue: _fields(exempt="label", safe="salt length digest one_word"),
    kinds.Line: _fields(copied="text", safe="cites tokens obligation by level change"),
    kinds.Loan: _fields(exempt="session", safe="event mark"),
    kinds.Note: _fields(
        copied="text", safe="event step sort subject section file times cites in_call parked"
    ),
    kinds.Refusal: _fields(exempt="model", safe="estimate counted limit"),
    kinds.Rejected: _fields(masked="text why"),
    kinds.Stub: _fields(copied="text arguments", safe="event why reasoning source"),
    kinds.Usage: _fields(safe="input output cache_read cache_write"),
}


@cache
def to_mask(struct: type[Struct]) -> list[tuple[str, Decision]]:
    """Returns the fields that the masker must work on. Raises if any field has no decision."""
    decided = DECISIONS.get(struct, {})
    missing = [name for name in struct.__struct_fields__ if name not in decided]
    if missing or struct not in DECISIONS:
        what = ".".join([struct.__name__, *missing[:1]])
        raise TurnstateError(
            f"turnstate has no rule for masking {what}, so the event was not logged; "
            "this is a bug in turnstate"
        )
    active = (Decision.MASKED, Decision.MESSAGE, Decision.NESTED)
    return [(name, decided[name]) for name in struct.__struct_fields__ if decided[name] in active]
