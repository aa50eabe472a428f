"""Who may use the service, and the checks on access, load and size that every request must pass first."""

import asyncio
import hmac
import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from owl_core.errors import OwlError
from owl_core.utils.environment import is_loopback

DOCS_FILES = "/docs/static"
# These tell nothing of the workspace, and a browser can't send the token.
_PUBLIC = re.compile(rf"/docs|/openapi\.json|{DOCS_FILES}/[\w.-]+")
_HOST_HEADER = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<unbracketed>[^:]+))(?::\d+)?")


@dataclass(frozen=True)
class Access:
    """The address to listen on, and the token that clients must send. Only a loopback address needs no token."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    read_only: bool = False

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise OwlError(
                f"Other machines could reach “{self.host}”, so it needs a token. "
                "Set OWL_TOKEN to a long random text, or leave out --host."
            )
        if self.token is not None and not re.fullmatch("[!-~]+", self.token):
            raise OwlError("The token must fit in a header. Use ASCII letters, digits and punctuation, with no spaces.")

    def check(self, request: Request) -> None:
        """Refuse a request that lacks the token, or that a web page could have made the user's browser send."""
        host = request.headers.get("host", "")
        if is_loopback(self.host) and not is_loopback(_without_port(host)):  # As after DNS rebinding.
            raise HTTPException(400, "The Host header doesn't name this machine. Use localhost or 127.0.0.1.")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages of other sites can't use this service. Call it from a program.")
        if not _PUBLIC.fullmatch(request.scope["path"]) and not self._accepts(request.headers.get("authorization", "")):
            remedy = "The token is missing or wrong. Send the header “Authorization: Bearer TOKEN”."
            raise HTTPException(401, remedy, {"WWW-Authenticate": "Bearer"})
        if self.read_only and is_change(request):
            raise HTTPException(403, "This service is read-only. Change its file, or start it without --read-only.")
        # A browser sends forms and plain text to any site, but JSON only to one that has agreed to it.
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if request.method == "POST" and media_type != "application/json":
            raise HTTPException(415, "The body must be JSON. Send the header “Content-Type: application/json”.")

    def _accepts(self, authorization: str) -> bool:
        if self.token is None:
            return True
        scheme, _, given = authorization.partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self.token.encode())


def is_change(request: Request) -> bool:
    return request.method not in ("GET", "HEAD") and request.scope["path"].rstrip("/") not in ("/predict", "/explain")


def _without_port(header: str) -> str:
    parts = _HOST_HEADER.fullmatch(header)
    return (parts["bracketed"] or parts["unbracketed"]) if parts else ""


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
