"""What a proxy was started with."""

from collections.abc import Collection
from dataclasses import dataclass, field

from .._base.access import LOOPBACK
from .._settings.recipe import Recipe

MAX_BODY = 128 * 2**20
CACHE_BYTES = 128 * 2**20


@dataclass(frozen=True, kw_only=True)
class Settings:
    recipe: Recipe = field(default_factory=Recipe)
    upstream: str | None = None
    """Each request's path is appended to it. None sends each protocol to its provider."""
    observe: bool = False
    recall: bool = False
    token: str | None = field(default=None, repr=False)
    hosts: Collection[str] = LOOPBACK
    max_body: int = MAX_BODY
    """In bytes, before and after decompression."""
    one_caller: bool = False
    """All calls come from one person, so a token that is refreshed does not start new sessions."""
    recall_command: str | None = None
    """The start of a shell command, such as "turnstate recall chats.db". Each session's name is
    added to it, and requests tell the model to run it to read what was cut."""
