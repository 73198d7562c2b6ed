"""The inspector, to mount in an application's own ASGI server. It needs the extra `ui`."""

from ._base.extras import extra as _extra

with _extra("ui"):
    from ._inspector.server import app

__all__ = ["app"]
