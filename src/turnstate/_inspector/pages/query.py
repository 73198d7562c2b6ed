"""What a page is asked for, and how much it shows at once."""

from collections.abc import Mapping
from typing import Any

from ..._base.errors import InvalidInput

Query = Mapping[str, str]
Values = dict[str, Any]
PAGE = 50
MOST_ROWS = 20


def number(query: Query, name: str, default: int = 0) -> int:
    text = query.get(name, "").strip().lstrip("#")
    if text and not (text.isascii() and text.isdigit() and len(text) < 13):
        raise InvalidInput(f"{name} must be a whole number, not {text!r:.40}")
    return int(text) if text else default
