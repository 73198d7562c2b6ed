"""How a session assembles its requests. The data is logged; the functions in it are not."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import timedelta
from typing import Any, Literal, TypeVar, cast

from .._base.errors import InvalidInput, StoreError
from .privacy import Mask, Retention, seconds
from .rules import Rule
from .tool_roles import ToolRole, checked_roles


def require_number(name: str, value: object, *, least: float, whole: bool = False) -> None:
    """Refuses a setting that is not a finite number from `least` up."""
    kinds = (int,) if whole else (int, float)
    if isinstance(value, bool) or not isinstance(value, kinds) or not least <= value < math.inf:
        what = "a whole number" if whole else "a number"
        raise InvalidInput(f"{name} must be {what} of at least {least}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class Prices:
    """What a provider's prompt cache costs. Pass it as `Recipe(prices=...)`.

    turnstate uses these figures to decide when shortening a request is worth losing the cache.
    """

    read: float = 0.1
    """The price of a token read from the cache, as a multiple of the normal input price."""
    write: float = 1.25
    """The price of a token written to the cache, as a multiple of the normal input price."""
    minimum: int = 1024
    """The fewest tokens that the provider will cache."""
    ttl: float = 300
    """How many seconds the provider keeps a cached prompt that is not used."""

    def __post_init__(self) -> None:
        for name in ("read", "write", "minimum", "ttl"):
            require_number(f"Prices.{name}", getattr(self, name), least=0)


_CODE = {"code": True}


@dataclass(frozen=True, kw_only=True)
class SummaryLine:
    """One line of a summary, as passed to `Summary.check` after the built-in checks accept it."""

    text: str
    """The line that the model wrote."""
    sources: Mapping[int, str]
    """The text of each message that the line cites, by event number."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Settings for a running summary of the conversation. Pass it as `Recipe(summary=...)`.

    A model writes the summary when you call `chat.maintain`, and each line is checked against the
    messages that it cites. `summary=True` uses the defaults.
    """

    tokens: int = 500
    """The most tokens that the summary may take in a request. It never gets more than a quarter of
    the budget."""
    every: int | None = None
    """How many tokens of new conversation make `chat.maintain` extend the summary. None means
    2,000, or a quarter of the budget if that is less."""
    check: Callable[[SummaryLine], bool] | None = field(default=None, metadata=_CODE)
    """Your own test, which is given each `SummaryLine` and returns False to reject it."""
    prompt: str | None = None
    """Instructions for the model that writes the summary, in place of the built-in ones. The
    messages follow them, with a request for lines that cite the messages' numbers."""

    def __post_init__(self) -> None:
        if self.prompt is not None and not (isinstance(self.prompt, str) and self.prompt.strip()):
            raise InvalidInput(
                f"Summary.prompt must be some text or None, not {self.prompt!r:.80}."
            )
        _require(self, counts=("tokens",), optional=("every",), functions=("check",))


@dataclass(frozen=True, kw_only=True)
class Facts:
    """Settings for remembering facts about the user. Pass it as `Recipe(facts=...)`.

    A model extracts the facts when you call `chat.maintain`, and must quote the user for each one.
    `facts=True` uses the defaults.
    """

    scope: Literal["subject", "session"] = "subject"
    """With "subject", facts are shared among all of a person's sessions that have this scope. With
    "session", they stay in this session."""
    tokens: int = 400
    """The most tokens that facts may take in a request. They never get more than a fifth of the
    budget."""
    every: int = 1
    """How many new user messages make `chat.maintain` look for facts."""
    lifetime: timedelta | float | None = None
    """How long a fact is listed and sent after it was last stated, as a `timedelta` or a number of
    seconds. With None, it lasts as long as its session. It does not apply to pinned facts."""
    prompt: str | None = None
    """Your own instructions for the model that extracts facts, in place of the built-in ones."""

    def __post_init__(self) -> None:
        _require(self, counts=("tokens", "every"))
        if self.lifetime is not None:
            object.__setattr__(self, "lifetime", seconds(self.lifetime))
            require_number("Facts.lifetime, in seconds,", self.lifetime, least=1)
        if self.prompt is not None and not (isinstance(self.prompt, str) and self.prompt.strip()):
            raise InvalidInput(f"Facts.prompt must be some text, not {self.prompt!r:.60}")
        if self.scope not in ("subject", "session"):
            raise InvalidInput(f"Facts.scope must be 'subject' or 'session', not {self.scope!r}")


@dataclass(frozen=True, kw_only=True)
class Search:
    """Settings for adding relevant past messages to requests. Pass it as `Recipe(search=...)`.

    The user's latest message is the query, and only messages that the request no longer includes
    are added. `search=True` uses the defaults, and so searches only the current conversation.
    """

    tokens: int = 1_000
    """The most tokens that the messages found may take in a request."""
    embed: Callable[[list[str]], Sequence[Sequence[float]]] | None = field(
        default=None, metadata=_CODE
    )
    """A function that returns a vector for each text in a list, such as an `Embedder`. With it,
    search matches by meaning as well as by words."""
    scope: Literal["session", "subject"] = "session"
    """With "subject", the other sessions of the same person are searched too."""
    endings: int = 0
    """A new conversation opens with the last exchange of this many of the person's latest ones.
    These take up to half of `tokens`."""

    def __post_init__(self) -> None:
        _require(self, counts=("tokens",), functions=("embed",))
        require_number("Search.endings", self.endings, least=0, whole=True)
        if self.scope not in ("session", "subject"):
            raise InvalidInput(f'Search.scope must be "session" or "subject", not {self.scope!r}')


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of a session, which you pass to `store.session`.

    With the defaults, every request holds the whole conversation. The settings are stored with the
    session, except for those that are functions: each process that needs these must pass the recipe
    again. An invalid setting raises `InvalidInput`.
    """

    budget: int | None = None
    """The most input tokens that a request may have, including tools and instructions. To stay
    within it, older messages are replaced by excerpts. None means no limit."""
    history: int | None = None
    """The most input tokens that a request may have besides its instructions, tools and output
    schema. Use it when those are large or not yours to control. If `budget` is also set, both
    limits hold. Given to a preset such as `Recipe.agent`, it replaces the preset's budget."""
    recent: int | None = None
    """How many of the newest steps stay word for word, if the budget allows. A step is a user
    message, or an assistant message with its tool results. None lets turnstate choose."""
    summary: Summary | bool | None = None
    """Turns on a running summary. Pass True or a `Summary`."""
    facts: Facts | bool | None = None
    """Turns on remembering facts about the user. Pass True or a `Facts`."""
    search: Search | bool | None = None
    """Turns on adding relevant past messages to each request. Pass True or a `Search`."""
    notice: bool | str = False
    """Makes `chat.maintain` ask a model for new constraints, decisions, lessons and conclusions,
    and keep them in `chat.work`. Entries that you set yourself are never changed. Pass True, or
    your own instructions for that model."""
    mask: Mask | bool | None = None
    """Turns on replacing personal data with placeholders. Pass True or a `Mask`."""
    retention: Retention | None = None
    """How long the session's data is kept. None means for ever."""
    definition_share: float | None = None
    """The smallest fraction of a request that the instructions should make up, such as 0.15.
    History is cut to keep them at that share, but very short instructions still get 500 tokens of
    it."""
    prices: Prices | None = None
    """What the provider's prompt cache costs. None uses the usual prices for each request's format
    and model."""
    count: Callable[[str], int] | None = field(default=None, metadata=_CODE)
    """A function that returns the number of tokens in a text. None uses a built-in estimate, which
    is usually high and is corrected by the usage that the provider reports."""
    rules: Sequence[Rule] = field(default=(), metadata=_CODE)
    """Functions that decide how old tool results are shortened. See `Rule`."""
    tool_roles: Mapping[str, ToolRole] | None = None
    """What your tools do, by name or by a pattern such as "get_*", so that old calls are shortened
    safely. The roles are "reads", "edits", "acts", "checks", "shell", "asks", "delegates", "todos",
    "plans", "instructs" and "exempt". Common coding tools are known, and other tools "act"."""
    recall_command: str | None = None
    """A shell command that prints a message when given its number, such as "turnstate recall
    chats.db ticket-7". Requests then tell the model that it can run this to read what was cut."""
    screen: Callable[[str], str | None] | None = field(default=None, metadata=_CODE)
    """A function that checks each user message, tool result and retrieved text for prompt
    injection. It returns a reason to keep the text out of requests, or None to let it through."""

    def __post_init__(self) -> None:
        _require(self, optional=("budget", "history", "recent"), functions=("count", "screen"))
        if not isinstance(self.rules, list | tuple) or not all(map(callable, self.rules)):
            raise InvalidInput("Recipe.rules must be a list of functions")
        object.__setattr__(self, "rules", tuple(self.rules))
        if self.tool_roles is not None:
            object.__setattr__(self, "tool_roles", checked_roles(self.tool_roles))
        if not isinstance(self.notice, bool | str):
            raise InvalidInput(
                f"Recipe.notice must be True, False or instructions, not {self.notice!r:.60}"
            )
        command = self.recall_command
        if command is not None and not (isinstance(command, str) and command.isprintable()):
            raise InvalidInput("Recipe.recall_command must be one line of text")
        if (share := self.definition_share) is not None:
            require_number("Recipe.definition_share", share, least=0.001)
            if share >= 1:
                raise InvalidInput(f"Recipe.definition_share must be below 1, not {share}")
        for name, kind in _NESTED.items():
            value = getattr(self, name)
            if isinstance(value, bool) and kind is not Retention:
                object.__setattr__(self, name, kind() if value else None)
            elif not isinstance(value, kind | None):
                raise InvalidInput(f"Recipe.{name} must be a turnstate.{kind.__name__} or None")

    @classmethod
    def agent(cls, **changes: Any) -> "Recipe":
        """Returns a recipe for long runs of tool calls, with a budget of 32,000 tokens.

        It needs no extra model calls. Old tool results lose their detail. Keyword arguments
        override any setting.
        """
        return cls(**_preset(32_000, changes))

    @classmethod
    def support(cls, **changes: Any) -> "Recipe":
        """Returns a recipe for a support case: 6,000 tokens, a summary and the last six steps.

        The summary keeps requests and promises, and loses small talk. You must call `chat.maintain`
        to have it written. Keyword arguments override any setting.
        """
        return cls(**_preset(6_000, changes, recent=6, summary=True))

    @classmethod
    def companion(cls, **changes: Any) -> "Recipe":
        """Returns a recipe for a long-running personal chat: 8,000 tokens, a summary and facts.

        You must call `chat.maintain` to have the summary and facts written. Old details that are in
        neither may be lost. To bring those back from all of the person's conversations, pass
        `search=Search(scope="subject")`. Keyword arguments override any setting.
        """
        return cls(**_preset(8_000, changes, summary=True, facts=True))

    @classmethod
    def archive(cls, **changes: Any) -> "Recipe":
        """Returns a recipe for going back to old topics: 8,000 tokens, of which search gets 2,000.

        It needs no extra model calls. An old message that shares no words with the user's question
        may be missed. Keyword arguments override any setting.
        """
        return cls(**_preset(8_000, changes, search=Search(tokens=2_000)))


def _preset(budget: int, changes: dict[str, Any], **settings: Any) -> dict[str, Any]:
    return {"budget": budget if changes.get("history") is None else None, **settings, **changes}


def tightest(recipe: Recipe) -> int | None:
    """The lower of `budget` and `history`. Whatever gets a share of the budget gets it of this."""
    return min(filter(None, (recipe.budget, recipe.history)), default=None)


_NESTED: dict[str, type] = {
    "summary": Summary,
    "facts": Facts,
    "search": Search,
    "mask": Mask,
    "retention": Retention,
    "prices": Prices,
}
T = TypeVar("T")


def chosen(setting: T | bool | None) -> T | None:
    """A recipe's setting for a kind of memory. The recipe has already made `True` the default."""
    return None if isinstance(setting, bool) else setting


def _require(
    settings: object,
    *,
    counts: Sequence[str] = (),
    optional: Sequence[str] = (),
    functions: Sequence[str] = (),
) -> None:
    owner = type(settings).__name__
    for name in (*counts, *(name for name in optional if getattr(settings, name) is not None)):
        require_number(f"{owner}.{name}", getattr(settings, name), least=1, whole=True)
    for name in functions:
        if (value := getattr(settings, name)) is not None and not callable(value):
            raise InvalidInput(f"{owner}.{name} must be a function, not {value!r:.60}")


def recipe_data(settings: Any) -> dict[str, Any]:
    """The part of a recipe that is logged."""
    values = {f.name: getattr(settings, f.name) for f in fields(settings) if not f.metadata}
    if values.get("notice") is False:  # Recipes stored without this setting must still match.
        del values["notice"]
    if isinstance(settings, Mask):
        values["regions"] = settings.regions or None
    if isinstance(settings, Search):  # A recipe that uses neither is stored as it always was.
        values["scope"] = None if settings.scope == "session" else settings.scope
        values["endings"] = settings.endings or None
    return {
        name: recipe_data(value) if is_dataclass(value) else value
        for name, value in values.items()
        if value is not None
    }


def needs(recipe: Recipe) -> list[str]:
    """Its functions that guard something, so that doing without them would be a silent hole."""
    summary, mask = chosen(recipe.summary), chosen(recipe.mask)
    guards = {
        "Mask.detector": mask and mask.detector,
        "Recipe.screen": recipe.screen,
        "Summary.check": summary and summary.check,
    }
    return [name for name, function in guards.items() if function]


def recipe_from(data: dict[str, Any]) -> Recipe:
    """Reads a stored recipe. Ignoring a setting from a later release could drop a safeguard."""
    return _stored(Recipe, data)


def _stored(kind: type[T], data: Any) -> T:
    known = {f.name for f in fields(cast(Any, kind))}
    if not isinstance(data, dict):
        raise _too_new(f"{kind.__name__} is {data!r:.60}")
    if unknown := sorted(data.keys() - known):
        raise _too_new(f"{kind.__name__}.{unknown[0]}")
    nested = _NESTED if kind is Recipe else {}
    settings = {k: _stored(nested[k], v) if k in nested else v for k, v in data.items()}
    try:
        return kind(**settings)
    except InvalidInput as error:
        raise _too_new(str(error)) from error


def _too_new(setting: str) -> StoreError:
    return StoreError(
        f"the session's stored recipe has a setting that this release does not know ({setting}). "
        "It was probably written by a later release: upgrade turnstate to open it"
    )
