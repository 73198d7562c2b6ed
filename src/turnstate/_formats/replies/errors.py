"""Providers' errors: an SDK's exception, any other exception, a body or a string."""

import re
from typing import Any

from ..._base.data import encodable
from ..parts import Overflow
from .reading import tokens

MAX_LINE = 500
"""Characters in the description of an error."""
_MAX_READ = 4_000

# Other fields may quote the conversation, which can say anything.
_LABELS = ("code", "type", "status")
_INNER = ("error", "body", "details", "detail", "metadata", "raw")
_FIELDS = (*_LABELS, "message", "status_code", "n_prompt_tokens", "n_ctx")

_INPUT = r"(?:prompt|(?<![.'`\"])input|conversation)"
_OVER = r"\b(?:exceed(?:s|ed|ing)?|(?:greater|longer|larger) than|is over|too (?:long|large) for)"
_WHOSE = (
    r"(?:(?:the|this|its|model|model['\u2019]s|available|allowed|configured|max|maximum) ){0,5}"
)
_WINDOW = r"context[ _](?:window|limit|size|length)"
_TOO_LONG = (
    r"exceed_context_size_error|request_too_large|(?:prompt|input)_(?:too_long|tokens_exceeded)"
    rf"|\b{_INPUT} (?:is |are |was )?too (?:long|large)|too many (?:input|prompt) tokens"
    rf"|{_OVER} {_WHOSE}{_WINDOW}|{_WINDOW}[ _](?:is |was |has been |limit )?(?:exceed|overflow)"
    rf"|\b{_INPUT}(?: length| tokens?| token count)?(?: \(?(?:of )?\d+(?: tokens)?\)?)?"
    rf" {_OVER} {_WHOSE}(?:length|limit|token limit|max)"
    r"|exceeded model token limit|exceeds the maximum number of tokens|range of input length"
    r"|max(?:imum)? (?:context|prompt|model) length|context length of only"
    r"|reduce the length of the (?:messages|prompt|input)"
)
_RATE = r"rate[ _-]?limit|throttl|too many requests|tokens per (?:sec|min|hour|day)|\btp[md]\b"
_N = r"(\d{1,12})\b"
# In each table the first pattern that matches wins.
_COUNTED = (
    rf"\({_N} (?:in the messages|in your prompt|of text input)",
    rf"(?:resulted in|request has|request contains|contains at least|prompt contains) {_N}",
    rf"(?:too long:|context limit:|keep the first) {_N}",
    rf"(?:input token count|request|input|prompt) \((?:length )?{_N}",
    rf"token count of {_N}",
)
_LIMIT = (
    rf"(?:maximum (?:context|prompt|model) length (?:is|of)|length of only|limit of) {_N}",
    rf"(?:tokens|\d) > {_N}",
    rf"(?:tokens allowed|context size|context length) \(?{_N}",
    rf"(?:context window (?:of |is |\()|token limit: ){_N}",
)
_RESERVED = (
    rf"\b{_N} (?:in the completion|for the completion|in the output|output tokens)",
    rf"context limit: \d+ \+ {_N}",
)


def overflow(error: Any) -> Overflow | None:
    """What the error says about an input that was too long; None if it is about something else.

    The limit is the room for input: the window, less any output that the error says was reserved.
    """
    layers = _layers(error)
    # Some rate limits speak of a request that is too large, but waiting cures those.
    if any(429 in (layer.get("status_code"), layer.get("code")) for layer in layers):
        return None
    text = "\n".join(
        value[:_MAX_READ].lower()
        for layer in layers
        for value in layer.values()
        if isinstance(value, str)
    )
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    if re.search(_RATE, text):
        return _over_a_whole_allowance(text)
    if not re.search(_TOO_LONG, text):
        return None
    counted = _field(layers, "n_prompt_tokens") or _figure(_COUNTED, text)
    limit = _field(layers, "n_ctx") or _figure(_LIMIT, text)
    reserved = _figure(_RESERVED, text)
    if limit and reserved and reserved < limit:
        limit -= reserved
    return Overflow(counted, limit)


def _over_a_whole_allowance(text: str) -> Overflow | None:
    """Waiting cannot cure a request that alone is larger than a whole minute's allowance."""
    found = re.search(rf"request too large.*?\blimit:? {_N}, requested:? {_N}", text)
    # What was requested includes the output, so it is no count of the input.
    return Overflow(None, int(found[1])) if found and 0 < int(found[1]) < int(found[2]) else None


def describe(error: Any) -> str:
    """One printable line of at most `MAX_LINE` characters."""
    layers = _layers(error)
    messages = [layer["message"] for layer in layers if isinstance(layer.get("message"), str)]
    labels = [type(error).__name__] if isinstance(error, BaseException) else []
    for layer in layers:
        values = (layer.get(key) for key in ("status_code", *_LABELS))
        labels += [str(v)[:80] for v in values if isinstance(v, str | int) and v and v != "error"]
    # The innermost message is the provider's own; those around it repeat it.
    message = next(filter(None, reversed(messages)), "" if labels else _text(error))
    line = ": ".join(filter(None, [" ".join(dict.fromkeys(labels)), message[:_MAX_READ]]))
    line = " ".join("".join(c if c.isprintable() else " " for c in encodable(line)).split())
    return (line if len(line) <= MAX_LINE else line[: MAX_LINE - 1] + "…") or "unknown error"


def _layers(error: Any, room: int = 5) -> list[dict[str, Any]]:
    """The telling fields of the error and of each error inside it, outermost first."""
    if error is None or room == 0:
        return []
    if isinstance(error, str | bytes):
        return [{"message": _text(error)}]
    if isinstance(error, list):
        return _layers(error[0], room - 1) if error else []

    def get(name: str) -> Any:
        return error.get(name) if isinstance(error, dict) else getattr(error, name, None)

    layer = {name: value for name in _FIELDS if (value := get(name)) is not None}
    inner = [found for name in _INNER for found in _layers(get(name), room - 1)]
    if isinstance(error, BaseException):
        if any(found.get("message") for found in inner):
            layer.pop("message", None)  # an SDK's message is a dump of the whole body
        else:
            layer.setdefault("message", _text(error))
    return [layer, *inner]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value[:_MAX_READ].decode(errors="replace")
    return str(value)[:_MAX_READ]


def _field(layers: list[dict[str, Any]], name: str) -> int | None:
    return next(filter(None, (tokens(layer, name) for layer in layers)), None)


def _figure(patterns: tuple[str, ...], text: str) -> int | None:
    found = next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
    return int(found[1]) or None if found else None
