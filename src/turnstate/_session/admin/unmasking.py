"""Real values for a tool or for the person."""

import re
from typing import Any

from ..._base.data import map_strings
from ..._base.errors import NotFound, WrongKey
from ..._privacy.masking import PLACEHOLDER
from ..._privacy.restoring import Unmasker
from ..journal import Journal


def unmask(journal: Journal, value: Any) -> Any:
    def real(mark: re.Match[str]) -> str:
        if journal.vault is None:
            raise WrongKey(
                f"{mark[0]} cannot be unmasked: the store was opened without a vault_key"
            )
        found = journal.vault.values(_sessions(journal), mark[0])
        if mark[0] not in found:
            raise NotFound(f"the vault has no value for {mark[0]}")
        return found[mark[0]]

    return map_strings(value, lambda text: PLACEHOLDER.sub(real, text), keys=True)


def unmasker(journal: Journal, json: bool) -> Unmasker:
    if journal.vault is not None:
        return Unmasker(journal.vault.values(_sessions(journal)), json=json)
    if journal.refresh().state.recipe.mask:
        raise WrongKey("a stream cannot be unmasked: the store was opened without a vault_key")
    return Unmasker({})


def _sessions(journal: Journal) -> list[int]:
    """A fact or a state may have brought a placeholder from another of the subject's sessions."""
    head, state = journal.refresh()
    others = journal.log.session_ids(state.subject) if state.subject else []
    return [head.id, *others]
