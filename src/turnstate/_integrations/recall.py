"""The recall tool as the frameworks see it. The log answers it when its result is logged."""

from typing import Any

from .._assembly.offered import RECALL_TOOL
from .._base.errors import InvalidInput
from .._session.messages.recalling import STAND_IN
from .._session.work.model_tools import definitions

NAME = RECALL_TOOL
_FUNCTION = definitions("openai-chat", [NAME])[0]["function"]
DESCRIPTION: str = _FUNCTION["description"]


def schema() -> dict[str, Any]:
    """A new copy, since frameworks change what they are given."""
    return dict(definitions("openai-chat", [NAME])[0]["function"]["parameters"])


def stand_in(**_: Any) -> str:
    return STAND_IN


def wanted(recall: object) -> bool:
    if not isinstance(recall, bool):
        raise InvalidInput(f"recall must be True or False, not {type(recall).__name__}")
    return recall
