"""Assistant turns that the model goes on with, so that no user message may come after them.

There are two kinds: a reply that the provider paused, and a prefill, which is the start of a reply
that the caller wrote.
"""

from msgspec.structs import replace

from .parts import Draft, Reasoning, Text, Turn
from .registry import send_rules


def is_continued(turn: Turn, following: Turn | None, draft: Draft) -> bool:
    """Whether `following` goes on with the turn. With None, whether the draft's reply would."""
    message, rules = turn.message, send_rules(draft.format)
    if message.role != "assistant" or message.format != draft.format or message.calls:
        return False
    if following and following.message.role != "assistant":
        return False
    if turn.paused or rules.ends_paused(message):
        return True
    if turn.model or not message.text.strip() or any(type(p) is not Text for p in message.parts):
        return False
    if following is None:
        return rules.takes_prefill(draft.model, draft.params)
    # The settings of its request are not at hand, but thinking shows that they ruled a prefill out.
    thinks = any(type(part) is Reasoning for part in following.message.parts)
    settings = {"thinking": {"type": "enabled"}} if thinks else {}
    return following.model is not None and rules.takes_prefill(following.model, settings)


def unbroken(draft: Draft) -> Draft:
    """The draft with any text that turnstate put after a continued turn moved in front of it."""
    turns: list[Turn] = []
    start = added = 0
    """Where the latest run of continued turns starts, and how many of our own follow it."""
    for turn in [*draft.turns, None]:
        if turn and not turn.seq and turn.message.role == "user":
            added += 1
        else:
            end = len(turns) - added
            goes_on = 0 < start < end and is_continued(turns[end - 1], turn, draft)
            if goes_on and added:
                moved = [replace(earlier, unbound=True) for earlier in turns[start:end]]
                turns[start:] = turns[end:] + moved
            start, added = start + added if goes_on else len(turns), 0
        if turn:
            turns.append(turn)
    return replace(draft, turns=turns)
