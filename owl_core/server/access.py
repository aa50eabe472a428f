"""Who may use the service, and the checks on access, load and size that every request must pass first."""

import hmac
import re
from dataclasses import dataclass, field

from fastapi import HTTPException, Request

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
