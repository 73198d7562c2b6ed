"""OpenAI's prompt cache: a key for every model, and breakpoints for those that need them."""

from typing import Any

from .cache_marks import is_explicit, marks_in
from .models import OPENAI_PRICES, family, quirks
from .params import setting
from .paths import put
from .record import CacheRules
from .writer import Item, Writer

OPENAI_CACHE = CacheRules(
    prices=OPENAI_PRICES,
    needs_marks=lambda model: quirks(model).breakpoints or family(model) == "claude",
)

_KEY = "prompt_cache_breakpoint"
_INPUT_ROLES = ("system", "developer", "user", "tool")
_MARKABLE = frozenset(
    {"text", "image_url", "file", "input_audio", "input_text", "input_image", "input_file"}
)


def mark_openai(writer: Writer) -> dict[str, Any]:
    """Marks `writer.out`, and returns the settings to add to the request."""
    draft, out = writer.draft, writer.out
    if not draft.marks or not quirks(draft.model).at_openai:
        return {}
    if quirks(draft.model).breakpoints:
        # The server marks the end unless told not to, and a caller with marks has chosen its own.
        mark_end = is_explicit(writer.params) and not any(marks_in(out))
        for mark in draft.marks:
            is_end = mark >= len(draft.turns)
            if is_end and not mark_end:
                continue
            for index in reversed(range(len(out) if is_end else writer.ends[mark])):
                if marked := _marked(writer, out[index]):
                    out[index] = marked
                    break
    if draft.cache_key and setting(writer.params, "prompt_cache_key") is None:
        return {"prompt_cache_key": draft.cache_key}
    return {}


def _marked(writer: Writer, item: Item) -> Item | None:
    if item.get("type") in ("function_call_output", "custom_tool_call_output"):
        key = "output"
    elif item.get("role") in _INPUT_ROLES:
        key = "content"
    else:
        return None
    content = item.get(key)
    if isinstance(content, str) and content:
        content = [writer.text_block(content)]
    if not isinstance(content, list) or not content or content[-1].get("type") not in _MARKABLE:
        return None
    if not content[-1].get(_KEY):
        content = put(content, (-1, _KEY), {"mode": "explicit"})
    return {**item, key: content}
