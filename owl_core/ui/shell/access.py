"""Who may use the workbench, and the password check on every request to its server.

`owl app` passes the password and the demo switch in environment variables, where each page reads them.
"""

import asyncio
import hmac
import os
import secrets
from dataclasses import dataclass, field
from hashlib import sha256
from html import escape
from string import Template
from urllib.parse import parse_qs, urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from owl_core.errors import OwlError
from owl_core.ui.components import display
from owl_core.utils.environment import ASSETS, is_loopback

PASSWORD_VARIABLE = "OWL_PASSWORD"
DEMO_VARIABLE = "OWL_DEMO"

_SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Access:
    """The address to listen on and the password to ask for. Only loopback and the demo need no password."""

    host: str
    password: str | None = field(default=None, repr=False)
    demo: bool = False

    def __post_init__(self) -> None:
        if self.password is None and needs_password(self.host, demo=self.demo):
            raise OwlError(
                "Other machines could reach this workbench, so it needs a password. "
                f"Set {PASSWORD_VARIABLE} and start it again, or start it on 127.0.0.1."
            )
        if self.password is not None and len(self.password) < _SHORTEST_PASSWORD:
            raise OwlError(f"The workbench's password is too short. Use {_SHORTEST_PASSWORD} characters or more.")

    def accepts(self, guess: str) -> bool:
        return self.password is not None and hmac.compare_digest(_digest(guess), _digest(self.password))


def current() -> Access:
    """Return the running server's access rules, or raise if it is reachable from outside without a password."""
    return at(st.get_option("server.address") or "")  # With no address set, Streamlit listens on every interface.


def at(host: str) -> Access:
    return Access(host, password(), demo_only())


def password() -> str | None:
    return os.environ.get(PASSWORD_VARIABLE) or None


def needs_password(host: str, *, demo: bool) -> bool:
    return not (demo or is_loopback(host))


def demo_only() -> bool:
    """Whether visitors get their own copy of the demo and nothing else: no files, no jobs and no other encoder."""
    return bool(os.environ.get(DEMO_VARIABLE))


def refuse_in_demo(what: str) -> None:
    if demo_only():
        raise OwlError(not_in_demo(what))


def not_in_demo(what: str) -> str:
    return f"{what} is switched off in this shared demo. Run OWL on your own machine for that."


def _digest(text: str) -> bytes:
    """Hash a password. All digests are equally long, so comparing them doesn't reveal the password's length."""
    return sha256(text.encode(errors="surrogatepass")).digest()


WRONG_PASSWORD_DELAY = 1.0  # seconds
_LONGEST_FORM = 8192  # bytes
_TOKEN_HEADER = "x-owl-token"

# Each signed-in browser has a token. The server keeps them, so that a copied cookie stops working after signing out.
_tokens: set[str] = set()


class Gate:
    """ASGI middleware that lets only signed-in browsers reach pages, downloads, uploads and WebSockets.

    With or without a password, only the workbench's own pages may open a WebSocket.

    A form posted to any URL signs the browser in if it holds the right password, and out if it is empty.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._secret = secrets.token_urlsafe()
        self._guessing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        host, port = scope.get("server") or ("", None)
        try:
            current()
            rules = at(host)  # Check the real address too, since another ASGI server ignores Streamlit's settings.
        except OwlError as error:
            refusal = PlainTextResponse(str(error), 403) if scope["type"] == "http" else WebSocketClose()
            return await refusal(scope, receive, send)
        if scope["type"] == "websocket" and _is_from_another_site(scope):
            return await WebSocketClose()(scope, receive, send)
        if rules.password is None:
            return await self._app(scope, receive, send)
        # An https origin reveals a TLS proxy even if the proxy adds no headers.
        secure = scope["scheme"] == "https" or HTTPConnection(scope).headers.get("origin", "").startswith("https:")
        check = self._http if scope["type"] == "http" else self._websocket
        # The cookie's name includes the port, because browsers share cookies among all ports of a machine.
        sessions = SessionMiddleware(check, self._secret, f"owl-{port}", max_age=None, https_only=secure)
        return await sessions(scope, receive, send)

    async def _http(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if request.method == "POST" and request.headers.get("content-type") == "application/x-www-form-urlencoded":
            answer: ASGIApp = await self._sign_in_or_out(request)
        elif request.session.get("token") in _tokens:
            answer = self._app
        elif "text/html" in request.headers.get("accept", ""):
            answer = _form()
        else:
            answer = PlainTextResponse("You are not signed in. Reload the page.", 401)
        await answer(dict(scope), receive, send)  # A copy, since Streamlit puts a session of its own in it.

    async def _websocket(self, scope: Scope, receive: Receive, send: Send) -> None:
        token, inner = scope["session"].get("token"), dict(scope)
        if token not in _tokens:
            return await WebSocketClose()(scope, receive, send)

        async def receive_until_signed_out() -> Message:
            message = await receive()
            if token in _tokens or message["type"] != "websocket.receive":
                return message
            await WebSocketClose(WS_1008_POLICY_VIOLATION)(scope, receive, send)
            return {"type": "websocket.disconnect", "code": WS_1008_POLICY_VIOLATION}

        MutableHeaders(scope=inner)[_TOKEN_HEADER] = token
        return await self._app(inner, receive_until_signed_out, send)

    async def _sign_in_or_out(self, request: Request) -> Response:
        if (guess := await _guess(request)) is None:
            _tokens.discard(request.session.pop("token", ""))
        else:
            async with self._guessing:  # Guesses wait in line, so opening more connections doesn't speed them up.
                if not current().accepts(guess):
                    await asyncio.sleep(WRONG_PASSWORD_DELAY)
                    return _form("That is not the password. Try again.")
            if request.session.get("token") not in _tokens:
                request.session["token"] = secrets.token_urlsafe()
                _tokens.add(request.session["token"])
        # The target is only a query string, so the redirect stays on this server and works behind a proxy.
        return RedirectResponse(f"?{request.scope['query_string'].decode('latin-1')}", 303)


def admits() -> bool:
    """Return whether this visitor may see the page, and show the reason if not.

    This repeats the check of `Gate`, which is missing if Streamlit was started on a page and not on `app.py`.
    """
    try:
        if current().password is None or st.context.headers.get(_TOKEN_HEADER) in _tokens:
            return True
        reason = "You are not signed in. Reload the page. If no password is asked for, start OWL with `owl app`."
    except OwlError as error:
        reason = str(error)
    st.title("This workbench is closed", anchor=False)
    display.notice(reason, "error")
    return False


def sign_out_button() -> None:
    if password():
        st.html('<form method="post" class="owl-sign-out"><button>Sign out</button></form>')


def _is_from_another_site(scope: Scope) -> bool:
    """Tell whether a connection comes from a page that the workbench didn't serve.

    Streamlit's own check would admit a page on another port of this machine, which also has the sign-in's cookie. For
    any other site, it would ask an outside service for this machine's address.
    """
    headers = Headers(scope=scope)
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")


async def _guess(request: Request) -> str | None:
    """Return the password in a posted form, if any. The size is limited, because anybody can post one."""
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                return ""
    except ClientDisconnect:
        return ""
    return parse_qs(body.decode(errors="replace"), keep_blank_values=True).get("password", [None])[0]


def _form(problem: str = "") -> Response:
    page = Template((ASSETS / "sign_in.html").read_text(encoding="utf-8")).substitute(problem=escape(problem))
    return HTMLResponse(page, 401, {"Cache-Control": "no-store"})
