"""Finding where a caller's own list of messages agrees with a line of the log, and where it parts.

Messages are compared by their looks, which here are only numbers. Callers do many things to their
lists that are no edit, so where the two differ, the walk tries those habits before it gives up. A
habit is believed only once the conversation is seen to go on past it.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

_MOST_DROPPED = 3
_MOST_OPENING = 3
_MOST_PASSED = 8
_MOST_RECAP = 2
_WINDOW = 8
"""A list that keeps its opening and at least this many of the newest messages is a window."""


class Logged(NamedTuple):
    """A message in the log, as a caller might hold it."""

    seq: int
    role: str
    looks: tuple[Hashable, ...]
    """As it stands, and if it was corrected, as it was said."""
    optional: bool = False
    """The caller may never have had it, or may have taken it out when we did."""
    whole: Hashable = None
    """For a reply that went on with the assistant's messages before it, the look of all as one."""


class LoggedList:
    """The messages of one line, oldest first."""

    def __init__(self) -> None:
        self.items: list[Logged] = []
        self.places: dict[Hashable, list[int]] = {}
        self.recaps: set[Hashable] = set()
        """The looks of the caller's own summaries, which stand in no particular place."""

    def append(self, item: Logged) -> None:
        self.items.append(item._replace(looks=()))
        self.put(len(self.items) - 1, item)

    def put(self, place: int, item: Logged) -> None:
        for look in set(item.looks) - set(self.items[place].looks):
            places = self.places.setdefault(look, [])
            places.append(place)
            places.sort()
        self.items[place] = item


class Evidence(Protocol):
    """What takes more than looks to tell. It is asked only where the list and the log differ."""

    def rewords(self, logged: Logged, index: int) -> bool: ...

    def was_cut_before(self, logged: Logged) -> bool:
        """Whether the caller's last edit also began at this message's place."""


@dataclass(frozen=True)
class Alignment:
    known: int = 0
    """How many of the caller's messages, from the first, the log already has."""
    agreed: int = 0
    replied: bool = False
    """Whether they agree on something that the assistant said."""
    at: int = 0
    """The place in the log after the last message on which they agree."""
    rewind: int | None = None
    """The first event that the caller's list no longer agrees with."""
    reworded: tuple[tuple[int, int], ...] = ()
    """Places in the log, each with the index of its new wording in the list."""
    dropped: tuple[int, ...] = ()
    """Events that the caller put in for one call, and has taken out."""
    recap: range = field(default=range(0))
    """The indexes of a summary that stands for the events from `replaced[0]` to before `[1]`."""
    replaced: tuple[int, int] = (0, 0)
    missing: tuple[int, ...] = ()
    """A few events that the list lacks after its opening: deleted, or a window's first step."""


class Aligner:
    def __init__(
        self,
        logged: LoggedList,
        looks: Sequence[Hashable | None],
        roles: Sequence[str],
        evidence: Evidence,
    ) -> None:
        self._logged, self._items = logged, logged.items
        self._roles, self._evidence = roles, evidence
        self._start = 0
        self._recapped = bool(logged.recaps) and not logged.recaps.isdisjoint(looks)
        self._looks = (
            [None if look in logged.recaps else look for look in looks] if self._recapped else looks
        )
        # The last that the model has answered. What follows that may be a new question or an edit.
        self._answered = next(
            (n for n in range(len(roles) - 1, -1, -1) if roles[n] == "assistant"), -1
        )

    def align(self) -> Alignment:
        """The best way to lay the list along the log. It may begin anywhere."""
        first = next(
            (n for n, look in enumerate(self._looks) if look is not None), len(self._looks)
        )
        if (best := self._best_start(first)) and best.agreed > 0:
            mended = self._mended(best)
            if mended.replied or mended.rewind is None or first == len(self._looks) - 1:
                return mended
        # Its first messages may be reworded, or a summary of what was there.
        for index in range(first + 1, min(first + 1 + _MOST_OPENING, len(self._looks))):
            later = self._best_start(index)
            if later and later.agreed > 1 - (self._roles[index] == "assistant" and index == 1):
                start = self._start
                whole = self._mended(
                    self._ended(Alignment(known=first, at=max(start - index + first, 0)))
                )
                if whole.replied or (whole := self._jump(Alignment(known=first)) or whole).replied:
                    return whole
                return self._mended(best) if best else replace(whole, known=0)
        return self._mended(
            best or self._ended(Alignment(known=first * bool(first and self._recapped)))
        )

    def _best_start(self, first: int) -> Alignment | None:
        """The longest agreement wins; between equals, the one that undoes nothing, and then the one
        that starts with the log. But a trimmed list whose messages repeat is not taken for an edit
        if it can be the log's end and an answer to it."""
        best: tuple[tuple[int, bool, bool], Alignment] | None = None
        look = self._looks[first] if first < len(self._looks) else None
        for start in self._logged.places.get(look, ()):
            outrun = best and best[0][0] > len(self._items) - start
            if outrun and best and any(best[0][1:]):
                break
            found = self._follow(Alignment(known=first, at=start))
            rank = (found.agreed, found.rewind is None, start == 0)
            if outrun and found.rewind is None and found.known > self._answered:
                self._start = start
                return found
            if best is None or rank >= best[0]:
                best, self._start = (rank, found), start
        return best[1] if best else None

    def _follow(self, so_far: Alignment) -> Alignment:
        items, looks, count = self._items, self._looks, len(self._items)
        at, known, agreed, replied = so_far.at, so_far.known, so_far.agreed, so_far.replied
        for index in range(known, len(looks)):
            wanted, ahead = looks[index], at
            if wanted is None:
                continue
            while ahead < count and wanted not in (item := items[ahead]).looks and item.optional:
                ahead += 1
            if ahead == count or wanted not in item.looks:
                if (end := self._end_of_joined(at, wanted)) is None:
                    break
                ahead, item = end, items[end]
            elif ahead > at and self._overshoots(index, at, ahead):
                break
            at, known, agreed = ahead + 1, index + 1, agreed + 1
            replied = replied or item.role == "assistant"
        return self._ended(replace(so_far, at=at, known=known, agreed=agreed, replied=replied))

    def _end_of_joined(self, at: int, wanted: Hashable) -> int | None:
        """Callers keep a prefill, or a paused reply, in one message with what went on from it."""
        for place in range(at, len(self._items)):
            item = self._items[place]
            if item.whole == wanted:
                return place
            if item.role != "assistant" and not item.optional:
                break
        return None

    def _overshoots(self, index: int, at: int, ahead: int) -> bool:
        """Whether a message, such as a blank result, only looks like the one at `ahead`, since the
        list goes on with one of those that were passed over to reach it."""
        wanted = self._looks[index]
        following = (self._looks[n] for n in range(index, len(self._looks)))
        after = next((look for look in following if look not in (None, wanted)), None)
        return self._items[at].role == self._roles[index] and any(
            after in item.looks for item in self._items[at + 1 : ahead]
        )

    def _ended(self, found: Alignment) -> Alignment:
        required = (self._items[n] for n in range(found.at, len(self._items)))
        return replace(found, rewind=next((i.seq for i in required if not i.optional), None))

    def _mended(self, sure: Alignment) -> Alignment:
        """Carries on past whatever is only a habit."""
        trial = sure
        while (index := self._next(trial)) is not None and trial.at < len(self._items):
            if (
                step := self._reworded(trial, index) or self._without_passing(trial, index)
            ) is None:
                return (trial.rewind is not None and self._jump(trial)) or sure
            trial = self._follow(replace(step, replied=False))
            reply = step.known > index and self._roles[index] == "assistant"
            moved_on = trial.rewind is None and self._answered > index
            if trial.replied or reply or moved_on:
                sure = trial = replace(trial, replied=sure.replied or trial.replied or reply)
        return sure

    def _next(self, so_far: Alignment) -> int | None:
        return next(
            (n for n in range(so_far.known, len(self._looks)) if self._looks[n] is not None), None
        )

    def _reworded(self, so_far: Alignment, index: int) -> Alignment | None:
        role, places = self._roles[index], []
        for place in range(so_far.at, min(so_far.at + _MOST_PASSED, len(self._items))):
            item = self._items[place]
            if item.role == role and self._evidence.rewords(item, index):
                places.append(place)
            # A reply that was removed may be followed by the one that was made in its place.
            if not item.optional or (places and item.role != "assistant"):
                break
        if not places:
            return None
        reworded = (*so_far.reworded, (places[-1], index))
        return replace(
            so_far, at=places[-1] + 1, known=index + 1, agreed=so_far.agreed + 1, reworded=reworded
        )

    def _without_passing(self, so_far: Alignment, index: int) -> Alignment | None:
        """A reminder or some context, beside the message that the assistant really answered."""
        items, at = self._items, so_far.at
        for place in range(at + 1, min(at + 1 + _MOST_DROPPED, len(items))):
            if items[place - 1].role not in ("user", "system"):
                break
            beside = items[place].role != "assistant" or (at and items[at - 1].role != "assistant")
            if beside and self._looks[index] in items[place].looks:
                gone = (item.seq for item in items[at:place] if not item.optional)
                return replace(so_far, at=place, dropped=(*so_far.dropped, *gone))
        return None

    def _jump(self, so_far: Alignment) -> Alignment | None:
        """A list that keeps its opening and its newest messages, perhaps with a summary between."""
        first, at = self._next(so_far), so_far.at
        if first is None or (so_far.agreed > _MOST_OPENING and not self._recapped):
            return None
        for index in range(first, min(first + _MOST_RECAP + 1, len(self._looks))):
            starts = self._logged.places.get(self._looks[index], [])
            for start in reversed(starts[-_WINDOW * 8 :]):
                if start - at < (index - first + 2 if index > first else 1):
                    break
                tail = replace(
                    so_far, at=start, known=index, agreed=_MOST_OPENING + 1, replied=False
                )
                found = self._mended(self._follow(tail))
                length = found.agreed - tail.agreed
                if not found.replied or (found.rewind is not None and length < _WINDOW):
                    continue
                found = replace(found, agreed=so_far.agreed + length)
                if index > first:
                    span = self._items[at].seq, self._items[start].seq
                    return replace(found, recap=range(first, index), replaced=span)
                if self._recapped or self._evidence.was_cut_before(self._items[at]):
                    return found
                if length >= _WINDOW:
                    few = self._items[at:start] if start - at < _WINDOW else []
                    return replace(found, missing=tuple(i.seq for i in few if not i.optional))
            # A summary is new words, in the user's role, perhaps with a word of assent after it.
            speakers = ("user", "system") if index == first else ("user", "system", "assistant")
            if self._roles[index] not in speakers or starts:
                break
        return None
