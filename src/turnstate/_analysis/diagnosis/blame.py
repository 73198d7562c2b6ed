"""Following a fact that was never sent through each kind of memory, to where it was lost."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ..._events import kinds
from ..._session.requests.request import Request
from ..._settings.recipe import Recipe, chosen, tightest
from .matching import Wanted
from .past import Past, PastMessage


class Nearness(IntEnum):
    """Of several memories that all failed, the one that came nearest is the one to mend."""

    UNSUITED = 0
    PASSED_OVER = 1
    IDLE = 2
    WITHIN_REACH = 3
    HAD_IT = 4


class Blame(NamedTuple):
    mechanism: str
    cause: str
    change: str
    nearness: Nearness = Nearness.PASSED_OVER


class Loss(NamedTuple):
    past: Past
    request: Request
    wanted: Wanted
    said: Sequence[PastMessage]
    question: frozenset[str]

    def is_in(self, text: str | None) -> bool:
        return self.wanted.is_in(self.past.keys(text or ""))


def blame(loss: Loss) -> Blame:
    recipe = loss.past.recipe(loss.request.id)
    found = [b for b in (_facts(loss, recipe), _summary(loss, recipe), _search(loss, recipe)) if b]
    # No memory looks at a message that is still in the request, even if only in part.
    if not found or loss.request.explain(loss.said[-1].seq).reason == "oversized":
        return _window(loss, recipe)
    return max(found, key=lambda b: b.nearness)


def _window(loss: Loss, recipe: Recipe) -> Blame:
    later = (
        e for seq, e in loss.past.all(kinds.Rebuilt, loss.request.id) if seq > loss.said[-1].seq
    )
    if recipe.definition_share and any("floor" in rebuild.why for rebuild in later):
        return Blame(
            "window",
            "the floor for the definition cut it from the history",
            f"lower Recipe.definition_share from {recipe.definition_share}, or add search=True",
        )
    more = _raise_limit(recipe, loss) or "rebuild less often"
    return Blame(
        "window",
        "it left the window, and nothing was there to bring it back",
        f"{more}, or add search=True, facts=True or summary=True",
    )


def _raise_limit(recipe: Recipe, loss: Loss) -> str | None:
    """Advises raising whichever of the two limits the request was held to."""
    if recipe.history and loss.request.report.budget != recipe.budget:
        return f"raise Recipe.history from {recipe.history:,}"
    return f"raise Recipe.budget from {recipe.budget:,}" if recipe.budget else None


def _room(name: str, tokens: int, recipe: Recipe, part: int) -> str:
    if (limit := tightest(recipe)) and limit // part < tokens:
        setting = "budget" if limit == recipe.budget else "history"
        return f"raise Recipe.{setting} from {limit:,}, which holds {name} to 1/{part} of it"
    return f"raise {name} from {tokens:,}"


def _unread(loss: Loss, mechanism: str, steps: Sequence[tuple[int, kinds.Derived]]) -> Blame | None:
    if any(step.through >= loss.said[0].seq for _, step in steps):
        return None
    setbacks = loss.past.all(kinds.Setback, loss.request.id)
    if any(seq > loss.said[0].seq and e.purpose == mechanism for seq, e in setbacks):
        change = "give chat.maintain a model that works; `turnstate log` shows each setback"
        return Blame(mechanism, "the model's answers were unusable", change, Nearness.IDLE)
    change = f"call chat.maintain after each turn, or lower {mechanism.title()}.every"
    return Blame(mechanism, "its message had not been read yet", change, Nearness.IDLE)


def _refused(
    loss: Loss, mechanism: str, steps: Sequence[tuple[int, kinds.Derived]]
) -> Blame | None:
    if not any(loss.is_in(item.text) for _, step in steps for item in step.rejected):
        return None
    change = "give chat.maintain a stronger model; `turnstate log --full` shows each rejection"
    return Blame(mechanism, "the check rejected it", change, Nearness.WITHIN_REACH)


def _facts(loss: Loss, recipe: Recipe) -> Blame | None:
    settings = chosen(recipe.facts)
    if settings is None:
        return None
    if not any(saying.role == "user" for saying in loss.said):
        cause = "facts come only from what the user says"
        return Blame("facts", cause, "add search=True or summary=True", Nearness.UNSUITED)
    steps = loss.past.all(kinds.FactsFound, loss.request.id)
    values = [fact for _, step in steps for fact in step.facts]
    names = {fact.name for fact in values if loss.is_in(f"{fact.name}: {fact.text}")}
    latest = {fact.name: fact.text for fact in values}
    if any(loss.is_in(f"{name}: {latest[name]}") for name in names):
        change = _room("Facts.tokens", settings.tokens, recipe, 5)
        return Blame(
            "facts", "it was noted, but newer facts took its room", change, Nearness.HAD_IT
        )
    stronger = "give chat.maintain a stronger model, or add search=True"
    if names:
        return Blame("facts", "a later fact of its name replaced it", stronger, Nearness.HAD_IT)
    passed = Blame("facts", "its message was read, and it was not noted", stronger)
    return _refused(loss, "facts", steps) or _unread(loss, "facts", steps) or passed


def _summary(loss: Loss, recipe: Recipe) -> Blame | None:
    settings = chosen(recipe.summary)
    if settings is None:
        return None
    steps = loss.past.all(kinds.Summarised, loss.request.id)
    lines = [line for _, step in steps for line in step.lines]
    if any(loss.is_in(line.text) for line in lines):
        change = _room("Summary.tokens", settings.tokens, recipe, 4)
        return Blame("summary", "a line had it, but there was no room", change, Nearness.HAD_IT)
    if earlier := _refused(loss, "summary", steps) or _unread(loss, "summary", steps):
        return earlier
    change = "lower Summary.every, so that fewer messages share its lines, or add search=True"
    sources = {saying.seq for saying in loss.said}
    about = (line for line in lines if sources.intersection(line.cites))
    if any(loss.wanted.topic & loss.past.keys(line.text) for line in about):
        cause = "a line kept the gist and lost the detail"
        return Blame("summary", cause, change, Nearness.WITHIN_REACH)
    return Blame("summary", "its message was read, and no line was written of it", change)


def _search(loss: Loss, recipe: Recipe) -> Blame | None:
    settings = chosen(recipe.search)
    if settings is None:
        return None
    if any(loss.question & loss.past.keys(saying.text) for saying in loss.said):
        cause = "it shared words with the question, but the hits had no room for it"
        change = f"raise Search.tokens from {settings.tokens:,}"
        return Blame("search", cause, change, Nearness.WITHIN_REACH)
    cause = "it shared no words with the question"
    return Blame("search", cause, "search by meaning, with Search(embed=turnstate.Embedder())")


def ignored(past: Past, request: kinds.Record, *, definition: bool) -> Blame:
    """For a fact that the request did hold."""
    share, most = past.share(request), max(map(past.share, past.requests))
    if definition and share < _THIN_SHARE and share < most / 2:
        return Blame(
            "dilution",
            "it is in the definition, which had become a small part of the request",
            f"set Recipe.definition_share to {_THIN_SHARE} or more",
        )
    return Blame(
        "model",
        "it was in the request, so no memory failed",
        "try another model or clearer instructions, or put it in chat.work",
    )


_THIN_SHARE = 0.15
"""A rule of thumb. The share at which a model starts to drift depends on the model."""
