"""The HTTP route that sends a download to the browser, once, from a secret URL.

Streamlit's own download button sends the file that was made when the page last ran, so it misses what was typed since.
Each rerun also withdraws that file, even while the browser is fetching it.
"""

import secrets
from collections.abc import Callable
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from owl_core.errors import OwlError


class Download:
    """A file that is made when the browser fetches it. Its URL works once, and only while this object is alive."""

    def __init__(self, make: Callable[[], str | bytes], name: str) -> None:
        self.make, self.name, self._token = make, name, secrets.token_urlsafe()
        _offered[self._token] = self

    @property
    def address(self) -> str:
        """The file's URL. It is relative to the page's, so that it works behind a proxy."""
        return f"download/{self._token}"

    @property
    def is_fetched(self) -> bool:
        return self._token not in _offered


_offered: WeakValueDictionary[str, Download] = WeakValueDictionary()


def _send(request: Request) -> Response:
    if (download := _offered.pop(request.path_params["token"], None)) is None:
        return Response(status_code=204)
    try:
        return Response(download.make(), media_type="application/octet-stream")
    except OwlError as error:
        return PlainTextResponse(str(error), 422)


ROUTE = Route("/{base:path}download/{token}", _send, methods=["POST"])  # The base is Streamlit's `baseUrlPath`.
