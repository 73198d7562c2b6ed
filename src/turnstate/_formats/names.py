"""Call ids and tool names that a format allows."""

import base64
import hashlib
import re
from functools import lru_cache

_IDS = {
    "openai-chat": re.compile(r".{1,40}", re.DOTALL),
    "openai-responses": re.compile(r".{1,64}", re.DOTALL),
    "anthropic": re.compile(r"[a-zA-Z0-9_-]+"),
    "gemini": re.compile(r".+", re.DOTALL),
    "local-chat": re.compile(r"[a-zA-Z0-9]{9}"),
}
_STRICT_NAMES = re.compile(r"[^A-Za-z0-9_-]"), 64
_NAMES = {
    "anthropic": (_STRICT_NAMES[0], 128),
    "gemini": (re.compile(r"[^A-Za-z0-9_.:-]"), 128),
}
"""The characters that a name cannot have, and its greatest length."""


@lru_cache(maxsize=8192)
def call_id(format: str, id: str) -> str:
    """`id` where the format allows it, and otherwise a stand-in that depends on nothing else."""
    if _IDS[format].fullmatch(id):
        return id
    digest = hashlib.blake2b(id.encode("utf-8", "surrogatepass"), digest_size=15).digest()
    letters = base64.b32encode(digest).decode().lower()
    return letters[:9] if format == "local-chat" else f"call_{letters}"


@lru_cache(maxsize=1024)
def tool_name(format: str, name: str) -> str:
    """Models invent names, and other formats allow more; either would fail every later request."""
    forbidden, longest = _NAMES.get(format, _STRICT_NAMES)
    return forbidden.sub("_", name)[:longest] or "unnamed"
