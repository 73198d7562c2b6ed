"""An agent that cannot use a reply often leaves it out of its list, and complains in its place."""

from dataclasses import replace

from ..._state.alignment import Alignment, Evidence, LoggedList
from ..._state.steps import turns_down
from .caller_list import CallerList


def past_unkept_reply(
    found: Alignment, line: LoggedList, given: CallerList, evidence: Evidence
) -> Alignment:
    """`found`, or if that is all that the list did, an alignment that only drops the reply."""
    last = len(given) - 1
    if found.rewind is None or found.known > last or given.roles[last] != "user":
        return found
    if not turns_down(given[last].text):
        return found
    items, new = line.items, given.roles[found.known : last]
    *before, reply = [n for n in range(found.at, len(items)) if not items[n].optional] or [-1]
    if reply < 0 or items[reply].role != "assistant":
        return found
    past = replace(found, rewind=None, at=reply + 1, dropped=(*found.dropped, items[reply].seq))
    if not before and found.agreed and list(new) in ([], ["assistant"]):
        return past  # It may have kept the reply's words without its calls.
    # With no reply between them, the complaint is joined to the message before.
    joined = len(before) == 1 and not new and items[before[0]].role == "user"
    if joined and evidence.rewords(items[before[0]], last):
        reworded = (*found.reworded, (before[0], last))
        return replace(past, known=last + 1, agreed=found.agreed + 1, reworded=reworded)
    return found
