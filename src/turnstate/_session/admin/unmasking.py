"""Real values for a tool or for the person."""

import re
from functools import partial
from typing import Any

from ..._base.data import map_strings
from ..._base.errors import NotFound, WrongKey
from ..._privacy.masking import PLACEHOLDER
from ..._privacy.restoring import OnDemand, Unmasker
from ..journal import Journal


def unmask(journal: Journal, value: Any) -> Any:
    def real(mark: re.Match[str]) -> str:
        if journal.vault is None:
            raise WrongKey(
                f"{mark[0]} cannot be unmasked: the store was opened without a vault_key"
            )
        head, state = journal.refresh()
        if (found := journal.vault.value(head.id, state.subject, mark[0])) is None:
            raise NotFound(f"the vault has no value for {mark[0]}")
        return found

    return map_strings(value, lambda text: PLACEHOLDER.sub(real, text), keys=True)


def unmasker(journal: Journal, json: bool) -> Unmasker:
    head, state = journal.refresh()
    if (vault := journal.vault) is None:
        if state.recipe.mask:
            raise WrongKey("a stream cannot be unmasked: the store was opened without a vault_key")
        return Unmasker({})
    if not state.subject:
        return Unmasker(vault.values(head.id), json=json)
    values = OnDemand(vault.values(head.id), partial(vault.value, head.id, state.subject))
    # What the model was shown is read now, so that feeding a stream seldom waits for the store.
    for item in state.work.values():
        for mark in PLACEHOLDER.finditer(item.text):
            values.fetch(mark[0])
    return Unmasker(values, json=json)
