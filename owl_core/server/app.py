"""Build the FastAPI app, turn every error into the same form of JSON, and serve it."""

import socket
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from owl_core.errors import OwlError
from owl_core.server.bodies import MOST_TEXTS, Refusal
from owl_core.server.following import FollowedFile, UnavailableError
from owl_core.server.gate import DOCS_FILES, MOST_BYTES, MOST_REQUESTS, RETRY_SOON, Access, Gate, refusal
from owl_core.server.routes import routes

_PROBLEMS_SHOWN = 3

_REFUSALS = {
    413: f"The body has over {MOST_BYTES:,} bytes or {MOST_TEXTS:,} texts.",
    422: "The request is malformed.",
    503: f"{MOST_REQUESTS} reads or changes are under way, or the workspace's file is busy, missing or failing.",
}


async def _malformed(request: Request, error: RequestValidationError) -> Response:
    problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
    return refusal(422, f"The request is malformed ({'; '.join(problems[:_PROBLEMS_SHOWN])}). See /docs for its form.")


async def _unreadable(request: Request, error: Exception) -> Response:
    """Answer 422 for a body that isn't Unicode or is nested too deeply, where FastAPI would answer 400."""
    return refusal(422, "The body can't be read. Send JSON in UTF-8, in the form that /docs gives.")


async def _declined(request: Request, error: OwlError) -> Response:
    """Answer an `OwlError` with 503 if the file is busy or failing, or else with 404 or 409."""
    if isinstance(error, UnavailableError) or isinstance(error.__cause__, sqlite3.Error) or request.method == "GET":
        return refusal(503, str(error), RETRY_SOON)
    return refusal(404 if request.method == "DELETE" else 409, str(error))


def create_app(workspace: FollowedFile, access: Access) -> FastAPI:
    refusals = " ".join(f"{status}: {meaning}" for status, meaning in _REFUSALS.items())
    app = FastAPIOffline(
        title="OWL service",
        version="1",
        description=f"Sorts texts into the seen classes, or rejects them. Bodies are JSON. {refusals}",
        static_url=DOCS_FILES,
        swagger_ui_parameters={"validatorUrl": None},  # Its badge would come from another host.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        # An environment variable could otherwise make FastAPI export requests to another machine.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            RequestValidationError: _malformed,
            400: _unreadable,
            OwlError: _declined,
        },
    )
    app.add_middleware(Gate, access=access)
    app.include_router(
        routes(workspace),
        responses={status: {"model": Refusal, "description": meaning} for status, meaning in _REFUSALS.items()},
        dependencies=[Depends(HTTPBearer(auto_error=False))] if access.token else [],  # Only describes the gate's rule.
    )
    return app


def serve(path: Path, access: Access, port: int, announce: Callable[[str], object]) -> None:
    """Serve until interrupted. `announce` gets the address once requests can be sent. Port 0 is any free one."""
    workspace = FollowedFile(path)
    config = uvicorn.Config(
        create_app(workspace, access), log_level="warning", access_log=False, proxy_headers=False, ws="none"
    )
    with _listen(access.host, port) as listener, suppress(KeyboardInterrupt):
        _load_encoder(workspace)
        host, port = listener.getsockname()[:2]
        announce(f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}")
        uvicorn.Server(config).run([listener])


def _load_encoder(workspace: FollowedFile) -> None:
    """Load the encoder at start-up, so that a failure ends the command and no client has to wait for it."""
    with workspace.reading() as view:
        if view.classes:
            view.predict(["warm"])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The latter is for a name that can't be encoded.
        raise OwlError(f"Can't listen on “{host}”, port {port}: {error}. Choose another --port or --host.") from error
    # Connections inherit this. asyncio doesn't set it on such a socket, and each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
