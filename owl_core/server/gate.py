"""What a request must pass before any work is done for it: access, the number under way, and its size."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from owl_core.server.access import Access, is_change

RETRY_SOON = {"Retry-After": "1"}
MOST_BYTES = 1024 * 1024
MOST_REQUESTS = 128
SECONDS_FOR_A_BODY = 30  # Without it, stalled clients could use up `MOST_REQUESTS`.
_DOCS_POLICY = (
    b"default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
    b"img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'"
)


class Gate:
    """ASGI middleware that checks a request's access and size, and limits how many requests are under way.

    It runs only on the event loop, so its counter needs no lock.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._under_way = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._access.check(request)
            with suppress(ClientDisconnect):
                await self._admit(request, _with_policy(send) if scope["path"] == "/docs" else send)
        except HTTPException as error:
            await refusal(error.status_code, error.detail, error.headers)(scope, receive, send)

    async def _admit(self, request: Request, send: Send) -> None:
        kind = "changes" if is_change(request) else "reads"  # So that waiting changes never block reads.
        if self._under_way[kind] >= MOST_REQUESTS:
            raise HTTPException(503, f"{MOST_REQUESTS} {kind} are under way. Try again in a moment.", RETRY_SOON)
        self._under_way[kind] += 1
        try:
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]

            async def receive() -> Message:
                return unread.pop() if unread else await request.receive()

            await self._app(request.scope, receive, send)
        finally:
            self._under_way[kind] -= 1


def _with_policy(send: Send) -> Send:
    """Add a Content-Security-Policy, so that the docs page loads nothing from other hosts and can't be framed."""

    async def sending(message: Message) -> None:
        if "headers" in message:
            message["headers"] = [*message["headers"], (b"content-security-policy", _DOCS_POLICY)]
        await send(message)

    return sending


async def _body(request: Request) -> bytes:
    """Read a request's body within the limits on size and time. A chunked body is measured as it arrives."""
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(SECONDS_FOR_A_BODY):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        detail = f"The body didn't arrive within {SECONDS_FOR_A_BODY} seconds. Send it again."
        raise HTTPException(408, detail, {"Connection": "close"}) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise HTTPException(413, f"The body is over {MOST_BYTES:,} bytes. Send fewer texts in each request.")


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, since the detail may quote a lone surrogate.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
