"""The service, put together."""

from fastapi import Depends, FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.server import errors
from owl_core.server.access import Access
from owl_core.server.bodies import MOST_TEXTS, Refusal
from owl_core.server.gate import MOST_BYTES, MOST_REQUESTS, Gate
from owl_core.server.routes import routes

_REFUSALS = {
    413: f"The body has over {MOST_BYTES:,} bytes or {MOST_TEXTS:,} texts.",
    422: "The request is malformed.",
    503: f"{MOST_REQUESTS} requests are under way, or the workspace's file is busy or failing.",
}


def create_app(classifier: Classifier, access: Access) -> FastAPI:
    refusals = " ".join(f"{status}: {meaning}" for status, meaning in _REFUSALS.items())
    app = FastAPI(
        title="OWL service",
        version="1",
        description=f"Sorts texts into the seen classes, or rejects them. Bodies are JSON. {refusals}",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        # An environment variable could otherwise make FastAPI export requests to another machine.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            RequestValidationError: errors.malformed,
            400: errors.unreadable,
            OwlError: errors.declined,
        },
    )
    app.add_middleware(Gate, access=access)
    app.include_router(
        routes(classifier),
        responses={status: {"model": Refusal, "description": meaning} for status, meaning in _REFUSALS.items()},
        dependencies=[Depends(HTTPBearer(auto_error=False))] if access.token else [],  # Only describes the gate's rule.
    )

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return docs.page(app.openapi())

    return app
