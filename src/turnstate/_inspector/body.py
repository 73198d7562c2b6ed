"""A request's body as blocks in their layers, and its difference from another."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, assert_never

from .._base.data import digest, dumps
from .._formats import split
from .._formats.parts import Media, Opaque, Part, Reasoning, Result, Text, ToolCall
from .._formats.structured import schemas_in
from .._session.requests.request import Request

_LAYERS = {
    **dict.fromkeys(("digest", "working-set"), "carried"),
    **dict.fromkeys(("artifact", "retrieved", "state", "move"), "tail"),
    "summary": "summary",
    "facts": "facts",
    "found": "search",
}
# It gives up at the next opening tag, so that a message full of unclosed ones is read only once.
_OURS = re.compile(
    rf'^<({"|".join(_LAYERS)}) about="[^"\n]*">\n(To do |Draft plan, |Step \d+ of )?'
    r"(?:(?!</?\1\b).*\n)*+</\1>$",
    re.MULTILINE,
)
_NOT_SETTINGS = frozenset(
    {"model", "tools", "config", "messages", "input", "contents"}
    | {"system", "instructions", "system_instruction"}
)


class BodyBlock(NamedTuple):
    layer: str
    role: str
    text: str
    call: str | None = None


def tools_of(body: dict[str, Any]) -> Any:
    return body.get("tools") or body.get("config", {}).get("tools")


def settings_of(body: dict[str, Any]) -> dict[str, Any]:
    """The `params` that would give the same body. Gemini's are inside "config"."""
    flat = body | body.get("config", {})
    return {key: value for key, value in flat.items() if key not in _NOT_SETTINGS}


def blocks(request: Request) -> list[BodyBlock]:
    """In the order in which a cache reads them."""
    found, opening = [], True
    if tools := tools_of(request.body):
        text = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in unmarked(tools))
        found.append(BodyBlock("tools", "definitions", text))
    for schema in filter(None, schemas_in(settings_of(request.body))):
        found.append(BodyBlock("tools", "output schema", json.dumps(schema, ensure_ascii=False)))
    for message in split(request.format, request.body):
        opening = opening and message.role == "system"
        for part in message.parts:
            text, layer = text_of(part), "instructions" if opening else "recent"
            if isinstance(part, ToolCall):
                found.append(BodyBlock(layer, "call", text, part.id))
            elif isinstance(part, Result):
                found.append(BodyBlock(layer, "result", text, part.call_id))
            elif message.role == "user":
                found += _from_user(text, request.report.layers)
            elif text:
                role = "reasoning" if isinstance(part, Reasoning) else message.role
                found.append(BodyBlock(layer, role, text))
    return found


def _from_user(text: str, layers: Mapping[str, int]) -> list[BodyBlock]:
    """What we add has the user's role too, and some formats join it to the person's own words."""
    pieces, start = [], 0
    for ours in _OURS.finditer(text):
        layer = "tail" if ours[1] == "working-set" and ours[2] else _LAYERS[ours[1]]
        if layers.get(layer):
            pieces += [("recent", text[start : ours.start()].strip("\n")), (layer, ours[0])]
            start = ours.end()
    pieces.append(("recent", text[start:].lstrip("\n") if start else text))
    return [BodyBlock(layer, "user", piece) for layer, piece in pieces if piece]


def unmarked(items: list[Any]) -> Iterator[Any]:
    """Breakpoints move from one request to the next, and are no part of what is cached."""
    for item in items:
        plain = isinstance(item, dict)
        yield {k: v for k, v in item.items() if k != "cache_control"} if plain else item


def text_of(part: Part) -> str:
    """Media is only named, since showing it could make the browser fetch something."""
    match part:
        case Text():
            return part.text
        case ToolCall():
            return f"{part.name}({part.arguments})"
        case Result():
            return "\n".join(map(text_of, part.parts))
        case Reasoning():
            return part.text or "[sealed]"
        case Media():
            source = f"data {digest(dumps(part.data))}" if part.data else part.url or part.file_id
            return f"[{part.kind}: {part.name or source}]"
        case Opaque():
            return json.dumps(next(unmarked([part.block])), ensure_ascii=False)
        case _:
            assert_never(part)


class Difference(NamedTuple):
    shared: int
    """How many blocks at the start are the same."""
    broke: bool
    """The earlier request is not simply the start of this one."""
    added: set[int]
    removed: list[BodyBlock]


def difference(old: list[BodyBlock], new: list[BodyBlock]) -> Difference:
    unequal = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a[1:] != b[1:])
    shared = next(unequal, min(len(old), len(new)))
    return Difference(
        shared,
        shared < len(old),
        {shared + n for n in _only_in(new[shared:], old[shared:])},
        [old[shared + n] for n in _only_in(old[shared:], new[shared:])],
    )


def _only_in(these: list[BodyBlock], others: list[BodyBlock]) -> Iterator[int]:
    left = Counter(block[1:] for block in others)
    for index, block in enumerate(these):
        left[block[1:]] -= 1
        if left[block[1:]] < 0:
            yield index
