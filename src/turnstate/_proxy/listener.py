"""Taking a port. It needs no extra, so the inspector's command uses it too."""

import socket

from .._base.errors import InvalidInput


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and its URL."""
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InvalidInput(
            f"cannot listen on {shown}:{port} ({error.strerror}); try another --port or --host"
        ) from error
    # asyncio leaves this off for such a socket, and a stream's small chunks would wait.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{shown}:{listener.getsockname()[1]}"
