"""Changing wire data by path. Only the containers along a path are copied; the rest is shared."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from .parts import Path

T = TypeVar("T", bound=list[Any] | dict[str, Any])


def get(data: Any, path: Path) -> Any:
    for step in path:
        data = data[step]
    return data


def put(data: T, path: Path, value: Any) -> T:
    """`data` with `value` at `path`. A key that exists keeps its place."""
    copy: Any = data.copy()
    copy[path[0]] = put(copy[path[0]], path[1:], value) if len(path) > 1 else value
    return cast(T, copy)


def remove(data: T, paths: Iterable[Path]) -> T:
    # From the back, so that no removal shifts an index that is still to come.
    for path in sorted(set(paths), reverse=True):
        parent = get(data, path[:-1]).copy()
        del parent[path[-1]]
        data = put(data, path[:-1], parent) if len(path) > 1 else parent
    return data


def without(mapping: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}
