"""Why a request could not read the one before it from the provider's cache, in words."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from .._assembly.cache import usual_prices
from .._base.data import dumps
from .._events import kinds
from .._events.kinds import Record, Requested
from .._formats.cache_marks import lifetimes
from .._session.requests.request import Request
from . import body
from .after_expiry import UnexpiredSession
from .what_if import logged_recipe

LABELS = {
    "model": "the model or format changed",
    "tool_added": "a tool was added",
    "tool_removed": "a tool was removed",
    "tool_changed": "a tool's definition changed",
    "tools_reordered": "the tools were put in another order",
    "schema": "the output schema changed",
    "no_mark": "the request before had no cache mark",
    "pause": "it expired during a pause",
    "instructions": "the instructions changed",
    "rebuild": "a rebuild shortened earlier messages",
    "edit": "earlier content changed",
}
_EDITS: dict[type, str] = {
    kinds.Rewound: "the conversation went back to an earlier point",
    kinds.Corrected: "an earlier message was corrected",
    kinds.Revised: "the caller's own list changed an earlier message",
    kinds.Excluded: "an earlier message was taken out",
    kinds.Scrubbed: "earlier content was erased",
    kinds.Expired: "earlier content expired",
    kinds.ThreadClosed: "a thread was closed",
    kinds.Struck: "a replaced value was struck from an earlier message",
    kinds.Provided: "the context that is sent with the conversation changed",
    kinds.Moved: "the instruction for this turn changed",
    kinds.Noted: "the working set changed",
    kinds.Cleared: "the working set changed",
    kinds.Proposed: "the plan changed",
    kinds.Approved: "the plan changed",
    kinds.Completed: "the plan changed",
    kinds.UserSaid: "a new turn began, and what was sent only for the last one left",
}
"""The first of these that happened between two requests is named as the edit."""
_MOST_LINES = 2_000
"""Longer instructions are not aligned line by line, which takes quadratic time."""


class Cause(NamedTuple):
    words: str
    """They complete "The cache broke because"."""
    seq: int
    page: str = "event"


class Pair:
    """A request for a reply, and the one before it."""

    def __init__(self, unexpired: UnexpiredSession, earlier: Request, request: Request) -> None:
        self._unexpired, self._old, self._new = unexpired, earlier, request
        self._blocks = body.blocks(earlier), body.blocks(request)
        self.difference = body.difference(*self._blocks)
        first, *self._between, last = unexpired.log.read(unexpired.head.id, earlier.id, request.id)
        assert isinstance(first.payload, Requested)
        assert isinstance(last.payload, Requested)
        self._was, self._caching = first.payload.caching, last.payload.caching
        self._idle = last.at - first.at
        self._between = list(unexpired.standing.live(self._between)) or self._between

    def breaks(self) -> tuple[str, ...]:
        """As in `Caching.breaks`, with a rebuild between the requests called one."""
        found = self._caching.breaks if self._caching and self._was else self._from_bodies()
        rebuilt = self._latest(kinds.Rebuilt)
        return tuple("rebuild" if name == "edit" and rebuilt else name for name in found)

    def causes(self) -> list[Cause]:
        return [self._cause(name) for name in self.breaks()]

    def changed_instructions(self) -> list[tuple[str, str]]:
        """The lines that were removed and added, each with which of the two."""
        old, new = ("\n".join(texts).splitlines() for texts in self._texts("system"))
        changes = [("replace", 0, len(old), 0, len(new))] if old != new else []
        if max(len(old), len(new)) <= _MOST_LINES:
            changes = list(SequenceMatcher(None, old, new).get_opcodes())
        found = []
        for change, a, b, c, d in changes:
            if change != "equal":
                found += [("removed", x) for x in old[a:b]] + [("added", x) for x in new[c:d]]
        return found

    def _texts(self, role: str) -> list[list[str]]:
        head = ("tools", "instructions")
        return [[b.text for b in x if b.role == role and b.layer in head] for x in self._blocks]

    def _tools(self) -> list[dict[str, bytes]]:
        return [dict(_named_tools(request.body)) for request in (self._old, self._new)]

    def _latest(self, kind: type) -> Record | None:
        return next((r for r in reversed(self._between) if isinstance(r.payload, kind)), None)

    def _lifetime(self) -> float:
        if self._was:
            return self._was.ttl
        old = self._old
        prices = logged_recipe(self._unexpired).prices or usual_prices(old.format, old.model)
        return lifetimes(old.format, old.model, old.body, prices.ttl)[0]

    def _from_bodies(self) -> Iterator[str]:
        """For requests that were stored without their `Caching`."""
        if (self._old.format, self._old.model) != (self._new.format, self._new.model):
            yield "model"
            return
        old, new = self._tools()
        if old != new:
            more = len(new) - len(old)
            yield "tool_added" if more > 0 else "tool_removed" if more else "tool_changed"
        elif list(old) != list(new):
            yield "tools_reordered"
        schemas, instructions = self._texts("output schema"), self._texts("system")
        if schemas[0] != schemas[1]:
            yield "schema"
        if not (lifetime := self._lifetime()):
            yield "no_mark"
        elif self._idle > lifetime:
            yield "pause"
        if instructions[0] != instructions[1]:
            yield "instructions"
        rest = ([b for b in x if b.layer not in ("tools", "instructions")] for x in self._blocks)
        if body.difference(*rest).broke:
            yield "edit"

    def _cause(self, name: str) -> Cause:
        words, record = LABELS.get(name, name), None
        if name == "model":
            was, now = (f"{r.model} ({r.format})" for r in (self._old, self._new))
            words = f"the model changed from {was} to {now}"
        elif name in ("tool_added", "tool_removed", "tool_changed"):
            words = _tool_changes(*self._tools()) or words
        elif name == "pause":
            idle, lasts = _duration(self._idle), _duration(self._lifetime())
            words = f"it lasts {lasts}, and there was a pause of {idle}"
        elif name == "no_mark":
            words += ", which this provider needs (it was too short, or made with cache=False)"
        elif name == "instructions":
            record = self._latest(kinds.Instructed)
        elif name == "rebuild":
            record = self._latest(kinds.Rebuilt)
        elif name == "edit":
            edits = ((text, r) for kind, text in _EDITS.items() if (r := self._latest(kind)))
            words, record = next(edits, (words, None))
        return Cause(words, record.seq) if record else Cause(words, self._old.id, "request")


def _named_tools(sent: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    for tool in body.unmarked(body.tools_of(sent) or []):
        for one in tool.get("function_declarations") or [tool]:
            inner = one.get("function") or one.get("custom") or one
            yield str(inner.get("name") or one.get("type") or next(iter(one), "")), dumps(one)


def _tool_changes(old: dict[str, bytes], new: dict[str, bytes]) -> str:
    changes = {
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
        "changed": [name for name in new if old.get(name, new[name]) != new[name]],
    }
    return " and ".join(
        f"the tools {', '.join(x)} were {how}" if x[1:] else f"the tool {x[0]} was {how}"
        for how, x in changes.items()
        if x
    )


def _duration(seconds: float) -> str:
    units = ((86_400, "day"), (3_600, "hour"), (60, "minute"))
    size, unit = next((pair for pair in units if seconds >= pair[0]), (1, "second"))
    number = f"{seconds / size:.3g}"
    return f"{number} {unit}{'' if number == '1' else 's'}"
