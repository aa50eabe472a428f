"""Sending requests to an OpenAI-compatible endpoint, and putting its faults into words.

No message repeats what the server said, because servers quote keys and texts in their errors.
"""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from owl_core.errors import OwlError
from owl_core.utils.environment import is_loopback, require

if TYPE_CHECKING:
    import httpx2

URL_VARIABLE, MODEL_VARIABLE = "OWL_ASSISTANT_URL", "OWL_ASSISTANT_MODEL"
KEY_VARIABLE, TIMEOUT_VARIABLE = "OWL_ASSISTANT_KEY", "OWL_ASSISTANT_TIMEOUT"

_TIMEOUT = 120.0  # seconds. A local server may first have to load its model.
_MOST_TOKENS = 2048  # An answer is short, but a reasoning model thinks before it.
_PAUSES = 2, 10, 30  # seconds before each further try, if a busy server doesn't say how long to wait
_LONGEST_PAUSE = 60  # seconds. If the server asks for more, the run stops instead.
_BUSY = 429, 503
_NOT_ACCEPTED = 400, 413, 422
_SHORTEST_SECRET = 8  # characters. A shorter key, such as "none", is a placeholder that any reply may contain.
_OWN_HEADERS = "accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"


class ReplyError(OwlError):
    """One request got no usable reply. Others may still get one."""


class CancelledError(Exception):
    """The user cancelled while a request was waiting for a busy server."""


@dataclass(frozen=True)
class Request:
    """One question. The texts are all in `data`, apart from the `instructions`. `schema` describes the reply."""

    instructions: str
    data: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Assistant:
    """A language model behind an OpenAI-compatible endpoint, such as `http://localhost:11434/v1`."""

    address: str
    model: str
    key: str = field(default="", repr=False)
    timeout: float = _TIMEOUT
    """How many seconds to wait for each reply."""

    def __post_init__(self) -> None:
        require("assistant", "The assistant")
        if not _is_plain_address(self.address):
            raise OwlError(
                "The assistant's address must look like http://localhost:11434/v1, with no user name, password or "
                f"query. If the endpoint needs a key, put it in {KEY_VARIABLE}."
            )
        if not self.model.strip():
            raise OwlError(f"The assistant needs the name of a model. Set {MODEL_VARIABLE}, or use --assistant-model.")
        if not (self.key.isascii() and self.key.isprintable()) or " " in self.key:
            raise OwlError(f"The key has a space or another character that can't be sent. Check {KEY_VARIABLE}.")
        if not 0 < self.timeout < math.inf:
            raise OwlError(f"The assistant's time-out must be a number of seconds above 0. Check {TIMEOUT_VARIABLE}.")

    @classmethod
    def from_environment(cls, address: str | None = None, model: str | None = None) -> Self | None:
        """Return the assistant that the `OWL_ASSISTANT_…` variables describe, or None if there is no address.

        `address` and `model` take the place of their variables.
        """
        if not (address := (address or os.environ.get(URL_VARIABLE, "")).strip()):
            return None
        try:
            timeout = float(os.environ.get(TIMEOUT_VARIABLE) or _TIMEOUT)
        except ValueError:
            timeout = math.nan
        model = model or os.environ.get(MODEL_VARIABLE, "")
        return cls(address, model.strip(), os.environ.get(KEY_VARIABLE, "").strip(), timeout)

    @property
    def host(self) -> str:
        """The host that texts are sent to, with its port if the address has one."""
        return urlsplit(self.address).netloc

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.address).hostname or "")

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.address).scheme == "https"


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        has_host = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False
    is_plain = address.isprintable() and set(address).isdisjoint(" @?#\\")
    return parts.scheme in ("http", "https") and has_host and is_plain


class Connection:
    """An open client for one run. It follows no redirect, and a loopback address is never reached through a proxy."""

    def __init__(self, assistant: Assistant, cancel: Event) -> None:
        import openai

        self._assistant, self._cancel, self._takes_options = assistant, cancel, True
        try:
            http = openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not assistant.is_local, event_hooks={"request": [self._set_headers]}
            )
        except (ImportError, OSError, ValueError):
            raise OwlError(
                "This machine's proxy or certificates can't be used. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        # The client's own retries would also repeat a request that timed out, and they can't be cancelled.
        self._client = openai.OpenAI(
            base_url=assistant.address, api_key="unused", timeout=assistant.timeout, max_retries=0, http_client=http
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, request: Request) -> str:
        """Return the text of the reply. A fault raises a `ReplyError` if it may concern only this request."""
        response = self._send_when_free(request, self._takes_options)
        if response.status_code in _NOT_ACCEPTED and self._takes_options:  # Some models refuse a schema or a limit.
            response = self._send_when_free(request, with_options=False)
            self._takes_options = not response.is_success
        if not response.is_success:
            raise self._status_error(response.status_code)
        content, key = self._content(response.text), self._assistant.key
        if len(key) >= _SHORTEST_SECRET and key in content:
            raise ReplyError("The reply quoted the key, so it was discarded. Check the endpoint.")
        return content

    def _set_headers(self, request: "httpx2.Request") -> None:
        """Drop the headers that the client takes from `OPENAI_…` variables, and add OWL's own key."""
        for name in set(request.headers).difference(_OWN_HEADERS):
            del request.headers[name]
        if self._assistant.key:
            request.headers["authorization"] = f"Bearer {self._assistant.key}"

    def _send_when_free(self, request: Request, with_options: bool) -> "httpx2.Response":
        response = self._send(request, with_options)
        for usual in _PAUSES:
            asked = response.headers.get("retry-after", "")
            pause = float(asked) if asked.isdecimal() else usual
            if response.status_code not in _BUSY or pause > _LONGEST_PAUSE:
                break
            if self._cancel.wait(pause):
                raise CancelledError
            response = self._send(request, with_options)
        return response

    def _send(self, request: Request, with_options: bool) -> "httpx2.Response":
        import httpx2
        import openai

        assistant = self._assistant
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": request.schema}}
        options = {"temperature": 0, "max_tokens": _MOST_TOKENS, "response_format": shape} if with_options else {}
        messages = [{"role": "system", "content": request.instructions}, {"role": "user", "content": request.data}]
        body = {"model": assistant.model, "messages": messages, **options}
        try:  # The client doesn't validate a reply, so it is taken raw.
            return self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return error.response
        except openai.APITimeoutError:
            raise OwlError(
                f"{assistant.host} did not answer in time. Try again, or set {TIMEOUT_VARIABLE} to more seconds "
                f"than {assistant.timeout:g}."
            ) from None
        except openai.APIConnectionError:
            raise OwlError(
                f"The connection to {assistant.host} failed or was cut. Check the address, and that the server is "
                "running."
            ) from None

    def _content(self, body: str) -> str:
        try:
            choice = json.loads(body)["choices"][0]
            message, ending = choice["message"], choice.get("finish_reason")
            content, refusal = message.get("content"), message.get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            what = "a web page" if body.lstrip().startswith("<") else "something else"
            raise OwlError(
                f"{self._assistant.host} sent {what} in place of a model's reply. Check that the address is that of "
                "an OpenAI-compatible endpoint, which usually ends in /v1."
            ) from None
        if refusal or ending == "content_filter":
            raise ReplyError("The model refused to answer. Decide such texts yourself, or try another model.")
        if ending == "length":
            raise ReplyError("The reply was cut off. Give the model a longer context, or try one that reasons less.")
        return content if isinstance(content, str) else ""

    def _status_error(self, status: int) -> OwlError:
        host, model = self._assistant.host, self._assistant.model
        if status in _NOT_ACCEPTED:
            return ReplyError(
                f"{host} did not accept the request (status {status}). Check the model's name, and that its context "
                "is long enough for the classes and a text."
            )
        if status in (401, 403):
            cause = "did not accept the key" if self._assistant.key else "needs a key"
            return OwlError(f"{host} {cause} (status {status}). Put the right one in {KEY_VARIABLE}.")
        if status == 404:
            return OwlError(
                f"{host} has no model “{model}” at that address (status 404). Check the model's name, and the "
                "address, which usually ends in /v1."
            )
        if status in (402, 429):
            return OwlError(f"The rate limit or quota at {host} is reached (status {status}). Try again later.")
        if 300 <= status < 400:
            return OwlError(
                f"{host} redirects to another address (status {status}), and OWL sends texts only where it was told "
                "to. If you trust the other address, give that one."
            )
        return OwlError(f"The server at {host} failed (status {status}). Look at its log, or try again later.")
