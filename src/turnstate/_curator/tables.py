"""A JSON list of objects as a table: every value, with the keys said only once."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from .._formats.values import as_text, parse

_DEEPEST = 12
_MOST_COLUMNS = 100
_LONGEST_ROW = 200_000
_LONG_DECIMAL = re.compile(r"\.(?:(?<=\d{12}\.)\d|\d{18})")
"""A number that would not come back from a float as it was written."""
_LITERAL = re.compile(r'null|true|false|-?\d+(?:\.\d+)?|["\[{].*')
_BELOW = "(the table below)"
_SHORT_ENOUGH = 0.75

# These find where each item lies, several times faster than reading the items would be.
_items = msgspec.json.Decoder(list[msgspec.Raw]).decode
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

_Row = dict[str, str]


class Ends(NamedTuple):
    """A text, or only its start and its end, joined."""

    text: str
    missing: int = 0
    """How many characters of the original lay between the two."""


def flattened(
    item: dict[str, Any], path: str = "", room: int = _DEEPEST
) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if isinstance(value, dict) and value and room:
            yield from flattened(value, f"{path}{key}.", room - 1)
        else:
            yield path + key, value


def as_table(text: str) -> str | None:
    """None unless `text` is such a list, a list of such lists, or an object around one.

    Also None unless the table is much shorter.
    """
    value = parse(text) if text.lstrip()[:1] in ("{", "[") else None
    lines = []
    if isinstance(value, dict) and (keys := [key for key in value if _groups(value[key])]):
        name = max(keys, key={key: len(value[key]) for key in keys}.__getitem__)
        lines = [as_text({**value, name: _BELOW})]
        value = value[name]
    if not (groups := _groups(value)) or _LONG_DECIMAL.search(text):
        return None
    grouped = ", in groups" if len(groups) > 1 else ""
    lines.append(f"[The JSON list as a table{grouped}]")
    return _table(lines, [list(map(_row, group)) for group in groups], len(text))


def table_ends(text: str, start: int, end: int) -> Ends | None:
    """The first and last rows of a huge list's table: over `start` and `end` characters of them.

    The rows between are never read. The list may lie in objects, as their largest value.
    """
    try:
        around, items = _opened(text, start // 2)
        first = _rows(items, start)
        last = _rows(reversed(items[len(first) :]), end)[::-1]
    except (ValueError, RecursionError):
        return None
    missing = len(b",".join(items[len(first) : len(items) - len(last)]).decode())
    lines = [] if around == _BELOW else [as_text(around)]
    lines.append(f"[The JSON list as a table, of {len(items):,} rows]")
    table = _table(lines, [first + last], len(text) - missing) if len(items) > 1 else None
    return Ends(table, missing) if table else None


def _opened(
    data: str | msgspec.Raw, spare: int, room: int = _DEEPEST
) -> tuple[Any, list[msgspec.Raw]]:
    """What lies around the list, if that is at most `spare` bytes, and the list's unread items."""
    try:
        return _BELOW, _items(data)
    except msgspec.ValidationError:
        fields = _fields(data)
    name = max(fields, key=lambda key: len(fields[key]))
    spare -= sum(len(key) + len(field) for key, field in fields.items() if key != name)
    if spare < 0 or not room:
        raise ValueError("the list is not most of the text")
    inner, items = _opened(fields[name], spare, room - 1)
    return {key: inner if key == name else _read(fields[key]) for key in fields}, items


def _read(item: msgspec.Raw) -> Any:
    if len(item) <= _LONGEST_ROW and not _LONG_DECIMAL.search(text := str(item, "utf-8")):
        value = parse(text)
        if value is not None or text == "null":
            return value
    raise ValueError("a table would not give this back as it was written")


def _rows(items: Iterable[msgspec.Raw], chars: int) -> list[_Row]:
    rows = []
    for item in map(_read, items):
        if not isinstance(item, dict) or not (row := _row(item)):
            raise ValueError("this is no row")
        rows.append(row)
        if (chars := chars - len(row) - sum(map(len, row.values()))) < 0:
            break
    return rows


def _row(item: dict[str, Any]) -> _Row:
    """Its cells by column. Empty if two of them would be in the same column."""
    cells = [(key, _cell(value)) for key, value in flattened(item)]
    row = dict(cells)
    return row if len(row) == len(cells) else {}


def _table(lines: list[str], groups: list[list[_Row]], json_chars: int) -> str | None:
    columns = list({key: None for group in groups for row in group for key in row})
    if len(columns) > _MOST_COLUMNS or not all(map(all, groups)):
        return None
    rows = (["|".join([row.get(key, "") for key in columns]) for row in group] for group in groups)
    table = "\n".join([*lines, "|".join(map(_cell, columns)), "\n\n".join(map("\n".join, rows))])
    return table if len(table) < _SHORT_ENOUGH * json_chars else None


def _groups(value: Any) -> list[list[dict[str, Any]]]:
    if not isinstance(value, list) or len(value) < 2:
        return []
    groups = value if all(isinstance(item, list) and item for item in value) else [value]
    return groups if all(isinstance(item, dict) and item for g in groups for item in g) else []


def _cell(value: Any) -> str:
    if isinstance(value, int | float):  # The encoder takes ten times as long over a lone number.
        return repr(value).lower()
    bare = isinstance(value, str) and value and "|" not in value and value.isprintable()
    return value if bare and not _LITERAL.fullmatch(value) else as_text(value)
