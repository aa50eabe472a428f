"""Explain why a download failed, by looking through the chain of errors that the HTTP libraries raise."""

import errno
import socket
from collections.abc import Iterator
from http.client import responses


def disk_fault(error: BaseException) -> str | None:
    """Return the system's error message if the download could not be saved to disk, and otherwise None."""
    for cause in _causes(error):
        if isinstance(cause, OSError) and (cause.filename or cause.errno in (errno.ENOSPC, errno.EDQUOT)):
            return cause.strerror
    return None


def network_fault(error: BaseException) -> str:
    for cause in _causes(error):
        if (response := getattr(cause, "response", None)) is not None:
            return f"the server answered {response.status_code} {responses.get(response.status_code, '')}".strip()
        if isinstance(cause, socket.gaierror):
            return "there is no network, or the server's name is unknown on it"
        if isinstance(cause, TimeoutError):
            return "the server did not answer in time"
    return f"the connection failed ({getattr(cause, 'strerror', None) or cause})"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
