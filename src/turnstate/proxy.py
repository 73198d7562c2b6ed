"""The proxy, to mount in an application's own ASGI server. It needs the extra `proxy`."""

from ._base.extras import extra as _extra

with _extra("proxy"):
    from ._proxy.mounting import app

__all__ = ["app"]
