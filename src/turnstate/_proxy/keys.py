"""A caller's keys, found so that they can be kept out of the store and of every log."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote

from .._base.data import map_strings

_HEADER = re.compile(r"authorization|cookie|(^|-)(api-?key|key|token|secret)$")
_IN_QUERY = re.compile(r"(?<![^&])(key|api[-_]key|access_token)=[^&]*")
_PARTLY_SHOWN = r"(?<![\w-])[\w-]+\*{3,}[\w-]*"
"""How providers quote a key that they refuse."""
_SHORTEST = 6
"""Anything shorter is a placeholder, and hiding it would garble ordinary words."""
_HIDDEN = "[key]"


def query_without_keys(query: str) -> str:
    return _IN_QUERY.sub(r"\1=hidden", query)


def without_keys(value: Any, headers: Mapping[str, str], query: str) -> Any:
    """A copy of JSON data, such as an error that quotes the request, with the keys hidden."""
    keys = {text.rpartition(" ")[2] for name, text in headers.items() if _HEADER.search(name)}
    keys |= {key for found in _IN_QUERY.finditer(query) for _, key in parse_qsl(found[0])}
    keys |= {quote(key, safe="") for key in keys}
    known = [re.escape(key) for key in sorted(keys, key=len, reverse=True) if len(key) >= _SHORTEST]
    pattern = re.compile("|".join([*known, _PARTLY_SHOWN]))
    return map_strings(value, lambda text: pattern.sub(_HIDDEN, text), keys=True)
