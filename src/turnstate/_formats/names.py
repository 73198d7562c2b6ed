"""Call ids and tool names that a format allows."""

import base64
import hashlib

from .._base.caching import short_cache
from .registry import send_rules


@short_cache(8192, longest=256)
def call_id(format: str, id: str) -> str:
    """`id` where the format allows it, and otherwise a stand-in that depends on nothing else."""
    rules = send_rules(format)
    if rules.call_id.fullmatch(id):
        return id
    digest = hashlib.blake2b(id.encode("utf-8", "surrogatepass"), digest_size=15).digest()
    return rules.make_id(base64.b32encode(digest).decode().lower())


@short_cache(1024, longest=256)
def tool_name(format: str, name: str) -> str:
    """Models invent names, and other formats allow more; either would fail every later request."""
    rules = send_rules(format)
    return rules.not_in_name.sub("_", name)[: rules.longest_name] or "unnamed"
