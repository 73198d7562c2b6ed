"""The same calls for asyncio. Each runs the synchronous one in a thread, and holds no logic."""

from .chat import AsyncChat
from .store import AsyncStore, aopen

__all__ = ["AsyncChat", "AsyncStore", "aopen"]
