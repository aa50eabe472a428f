"""Listening on an address."""

import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.server.access import Access
from owl_core.server.app import create_app


def serve(classifier: Classifier, access: Access, port: int, announce: Callable[[str], object]) -> None:
    """Serve until interrupted. `announce` gets the address once requests can be sent. Port 0 is any free one."""
    config = uvicorn.Config(
        create_app(classifier, access), log_level="warning", access_log=False, proxy_headers=False, ws="none"
    )
    with _listen(access.host, port) as listener, suppress(KeyboardInterrupt):
        if (view := classifier.frozen()).classes:
            view.predict(["warm"])  # Loads the encoder now: a failure ends the command, and no client waits for it.
        host, port = listener.getsockname()[:2]
        announce(f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The latter is for a name that can't be encoded.
        raise OwlError(f"Can't listen on “{host}”, port {port}: {error}. Choose another --port or --host.") from error
    # Connections inherit this. asyncio doesn't set it on such a socket, and each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
