"""Real values for a tool or for the person."""

import re
from typing import Any

from ..._base.data import map_strings
from ..._base.errors import NotFound, WrongKey
from ..._privacy.masking import PLACEHOLDER
from ..journal import Journal


def unmask(journal: Journal, value: Any) -> Any:
    log = journal.log

    def real(mark: re.Match[str]) -> str:
        if journal.vault is None:
            raise WrongKey(
                f"{mark[0]} cannot be unmasked: the store was opened without a vault_key"
            )
        # A fact or a state may have brought it from another of the subject's sessions.
        subject = journal.refresh().state.subject
        names = (
            [journal.name, *(row[0] for row in log.sessions(subject))]
            if subject
            else [journal.name]
        )
        found = journal.vault.values((log.head(name).id for name in names), mark[0])
        if mark[0] not in found:
            raise NotFound(f"the vault has no value for {mark[0]}")
        return found[mark[0]]

    return map_strings(value, lambda text: PLACEHOLDER.sub(real, text), keys=True)
