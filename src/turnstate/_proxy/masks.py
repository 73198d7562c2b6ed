"""Masking what a caller sent, and learning from it what each placeholder stands for.

The values last for one call. Between calls only hashes are kept, of the items that held none.
"""

import re
import secrets
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from .._base.data import dumps, map_strings
from .._formats import split
from .._formats.record import Json
from .._privacy.masking import Masker, is_reasoning
from .._privacy.restoring import escaped
from .._settings.recipe import Recipe, chosen
from .incoming import Incoming

_MOST_CLEAN = 200_000
_clean: set[Hashable] = set()
_SALT = secrets.token_hex(16)


def sessionless_masker(recipe: Recipe) -> Masker | None:
    mask = chosen(recipe.mask)
    return Masker(mask, _SALT, mask.detector) if mask else None


class Masked:
    """A call under a mask. `rules` tells one mask's findings from another's."""

    def __init__(self, call: Incoming, masker: Masker, rules: Hashable) -> None:
        self.values: dict[str, str] = {}
        """The real value of each placeholder."""
        self._spellings: dict[str, str] = {}
        self._masker, self._rules, self._wire = masker, rules, call.wire
        key, body = call.wire.history_key, call.body
        self.body: Json = {
            name: value if name in (key, "model", "tools") else self._masked({name: value})[name]
            for name, value in body.items()
        }
        """With everything but the tools' definitions masked."""
        self.call = call
        """With the model's own messages as it wrote them, before values were restored."""
        if isinstance(items := body.get(key), list):
            written, self.body[key] = [], []
            for item in items:
                written.append(self._as_written(item))
                self.body[key] += self._masked(written[-1:], listed=True)
            if written != items:
                self.call = replace(call, data=dumps(body | {key: written}))
        elif key in body:
            self.body[key] = self._masked(items)

    def _masked(self, data: Any, listed: bool = False) -> Any:
        if (seen := (self._rules, hash(dumps(data)))) in _clean:
            return data
        self._masker.values = {}
        masked = self._masker.wire(data, split(self._wire.name, data) if listed else ())
        for name, (value, _) in self._masker.values.items():
            self.values.setdefault(name, value)
            self._spellings |= {value: name, escaped(value): name}
        if not self._masker.values:
            if len(_clean) >= _MOST_CLEAN:
                _clean.clear()
            _clean.add(seen)
        return masked

    def _as_written(self, item: Any) -> Any:
        """A value that only its label gave away would not be found again where the model put it."""
        if not self._spellings or is_reasoning(item):
            return item
        text = dumps(item).decode()
        found = sorted((v for v in self._spellings if escaped(v) in text), key=len, reverse=True)
        if not found or any(m.role != "assistant" for m in split(self._wire.name, [item])):
            return item
        # Not within a longer word, though an escape such as \n may stand right before it.
        either = "|".join(map(re.escape, found))
        pattern = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{either})(?![A-Za-z0-9])")

        def back(data: Any) -> Any:
            if isinstance(data, list):
                return [back(one) for one in data]
            if isinstance(data, dict):
                return data if is_reasoning(data) else {back(k): back(v) for k, v in data.items()}
            return map_strings(data, lambda s: pattern.sub(lambda m: self._spellings[m[0]], s))

        return back(item)
