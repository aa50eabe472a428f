"""Every refusal has one shape: a status, and a `detail` that names the cause and the remedy."""

import json
import sqlite3
from collections.abc import Mapping

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError

from owl_core.errors import OwlError

RETRY_SOON = {"Retry-After": "1"}
_PROBLEMS_SHOWN = 3


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, since the detail may quote a lone surrogate.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


async def malformed(request: Request, error: RequestValidationError) -> Response:
    problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
    return refusal(422, f"The request is malformed ({'; '.join(problems[:_PROBLEMS_SHOWN])}). See /docs for its form.")


async def unreadable(request: Request, error: Exception) -> Response:
    """FastAPI gives 400, not 422, for a body that isn't Unicode or is nested too deeply."""
    return refusal(422, "The body can't be read. Send JSON in UTF-8, in the form that /docs gives.")


async def declined(request: Request, error: OwlError) -> Response:
    """Tell a file that is busy or failing from contents that don't allow what was asked."""
    if isinstance(error.__cause__, sqlite3.Error) or request.method == "GET":
        return refusal(503, str(error), RETRY_SOON)
    return refusal(404 if request.method == "DELETE" else 409, str(error))
