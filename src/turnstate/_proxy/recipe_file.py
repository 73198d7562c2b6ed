"""A recipe from a TOML file and flags."""

import tomllib
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .._base.errors import InvalidInput
from .._settings.privacy import Mask, Retention
from .._settings.recipe import Prices, Recipe, Search

HISTORY = 32_000
_TABLES: dict[str, Any] = {"search": Search, "mask": Mask, "retention": Retention, "prices": Prices}
_NEED_A_MODEL = ("summary", "facts", "notice")


def recipe_of(file: Path | None, flags: dict[str, Any]) -> Recipe:
    """Flags win over the file, but one that only turns a setting on keeps the file's table."""
    settings = _read(file) if file else {}
    for name, value in flags.items():
        if value is not None and not (value is True and is_dataclass(settings.get(name))):
            settings[name] = value
    if not settings.keys() & {"budget", "history"}:
        settings["history"] = HISTORY
    return Recipe(**settings)


def _read(file: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
        _check_keys(Recipe, settings, "")
        for name, kind in _TABLES.items():
            if isinstance(table := settings.get(name), dict):
                _check_keys(kind, table, f"{name}.")
                for key, value in table.items():
                    try:
                        kind(**{key: value})
                    except TypeError as error:
                        raise InvalidInput(f"{name}.{key} cannot be {value!r:.60}") from error
                settings[name] = kind(**table)
        Recipe(**settings)
    except (InvalidInput, ValueError, RecursionError) as error:
        raise InvalidInput(f"{file}: {error}") from error
    return settings


def _check_keys(kind: Any, table: dict[str, Any], prefix: str) -> None:
    known = [f.name for f in fields(kind) if not f.metadata and f.name not in _NEED_A_MODEL]
    for key in table:
        if key in known:
            continue
        if any(f.name == key for f in fields(kind)):
            raise InvalidInput(f"{prefix}{key} needs Python code, so a file cannot set it")
        close = get_close_matches(key, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known)}"
        raise InvalidInput(f"there is no setting {prefix + key!r}; {hint}")
