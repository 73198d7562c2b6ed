"""JSON as short lines that each stand alone, so that any of them can be left out.

Ids, codes, dates and sums get lines of their own: they are what later calls are made of.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .tables import flattened

_MOST_LINES = 1_000
_DEEPEST = 12
_ROW = 12
_SUM = re.compile(r"amount|balance|cost|price|total")
_IDENTIFYING = re.compile(r"(?=.*[\d/@])[\w./@-]{4,120}|[A-Z]{5,8}")


def record_lines(value: Any) -> list[str]:
    lines = islice(_lines(value, "", _DEEPEST), _MOST_LINES)
    return [line.replace("\n", " ") for line in lines]


def _lines(value: Any, path: str, room: int) -> Iterator[str]:
    label = f"{path}: " if path else ""
    if not isinstance(value, dict | list) or not room:
        yield f"{label}{value}"
        return
    items = list(value.values()) if isinstance(value, dict) else value
    if len(items) > 1 and all(isinstance(item, dict) for item in items) and _alike(value):
        yield from _table(items, path)
    elif isinstance(value, list):
        flat = [str(item) for item in items if not isinstance(item, dict | list)]
        yield from (label + ", ".join(row) for row in _rows(flat))
        for item in items:
            if isinstance(item, dict | list):
                yield from _lines(item, path, room - 1)
    else:
        fields = {key: item for key, item in value.items() if not isinstance(item, dict | list)}
        for keys in _split([fields]):
            yield from (label + ", ".join(f"{k}={fields[k]}" for k in row) for row in _rows(keys))
        for key, item in value.items():
            if key not in fields:
                yield from _lines(item, f"{path}.{key}" if path else key, room - 1)


def _alike(value: list[Any] | dict[str, Any]) -> bool:
    """Whether the objects can be rows: those of a list, or those that repeat their own keys."""
    return isinstance(value, list) or all(key in item.values() for key, item in value.items())


def _table(items: list[dict[str, Any]], path: str) -> Iterator[str]:
    """The keys once, and then the values of a few objects that have those keys."""
    shapes: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for item in items[:_MOST_LINES]:
        row = dict(flattened(item))
        shapes.setdefault(tuple(row), []).append(row)
    for rows in (some for alike in shapes.values() for some in _rows(alike)):
        ids, rest = _split(rows)
        # The other values are told apart by the id that says most.
        best = sorted(ids, key=lambda k: (-len({str(r[k]) for r in rows}), -len(str(rows[0][k]))))
        for keys in filter(None, (ids, rest and best[:1] + rest)):
            for some in [rows] if keys is ids else _rows(rows, 4):
                cells = [", ".join(str(row[key]) for key in keys) for row in some]
                if len(keys) == 1:
                    yield f"{path}.{keys[0]}: {', '.join(cells)}".removeprefix(".")
                else:
                    yield f"{path}({', '.join(keys)}): {'; '.join(cells)}"


def _split(rows: list[dict[str, Any]]) -> tuple[list[str], list[str]]:
    """The keys whose values identify something or are sums of money, and the others."""
    ids = [
        key
        for key in rows[0]
        if _SUM.fullmatch(key) or any(_IDENTIFYING.fullmatch(str(row[key])) for row in rows)
    ]
    taken = set(ids)
    return ids, [key for key in rows[0] if key not in taken]


def _rows(items: list[Any], size: int = _ROW) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
