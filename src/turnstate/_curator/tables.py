"""A JSON list of objects as a table: every value, with the keys said only once."""

import re
from collections.abc import Iterator
from typing import Any

from .._formats.values import as_text, parse

_DEEPEST = 12
_LONG_DECIMAL = re.compile(r"\d{12}\.\d|\.\d{18}")
"""A number that would not come back from a float as it was written."""
_LITERAL = re.compile(r'null|true|false|-?\d+(?:\.\d+)?|["\[{].*')


def flattened(
    item: dict[str, Any], path: str = "", room: int = _DEEPEST
) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if isinstance(value, dict) and value and room:
            yield from flattened(value, f"{path}{key}.", room - 1)
        else:
            yield path + key, value


def as_table(text: str) -> str | None:
    """None unless `text` is such a list, a list of such lists, or an object around one."""
    value = parse(text) if text.lstrip()[:1] in ("{", "[") else None
    lines = []
    if isinstance(value, dict) and (keys := [key for key in value if _groups(value[key])]):
        name = max(keys, key={key: len(value[key]) for key in keys}.__getitem__)
        lines = [as_text({**value, name: "(the table below)"})]
        value = value[name]
    if not (groups := _groups(value)):
        return None
    rows = [[dict(flattened(item)) for item in group] for group in groups]
    columns = list(dict.fromkeys(key for group in rows for row in group for key in row))
    clash = any(
        len(dict(pairs := list(flattened(item)))) < len(pairs) for g in groups for item in g
    )
    if len(columns) > 100 or clash or _LONG_DECIMAL.search(text):
        return None
    grouped = ", in groups" if len(groups) > 1 else ""
    lines += [f"[The JSON list as a table{grouped}]", "|".join(map(_cell, columns))]
    for number, group in enumerate(rows):
        lines += [""] * (number > 0)
        lines += [
            "|".join(_cell(row[key]) if key in row else "" for key in columns) for row in group
        ]
    return "\n".join(lines)


def _groups(value: Any) -> list[list[dict[str, Any]]]:
    if not isinstance(value, list) or len(value) < 2:
        return []
    groups = value if all(isinstance(item, list) and item for item in value) else [value]
    return groups if all(isinstance(item, dict) and item for g in groups for item in g) else []


def _cell(value: Any) -> str:
    bare = isinstance(value, str) and value and "|" not in value and value.isprintable()
    return value if bare and not _LITERAL.fullmatch(value) else as_text(value)
