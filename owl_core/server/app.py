"""The HTTP service: its routes, its refusals, and listening on an address.

Each answer is read from one frozen view of the workspace, so none can hold half of a change.
"""

import socket
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import uvicorn
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Prediction
from owl_core.server import bodies
from owl_core.server.bodies import MOST_TEXTS, Refusal
from owl_core.server.following import FollowedFile, UnavailableError
from owl_core.server.gate import DOCS_FILES, MOST_BYTES, MOST_REQUESTS, RETRY_SOON, Access, Gate, refusal
from owl_core.utils.text import alike_names
from owl_core.utils.threads import allowed_cores

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")
_Body = TypeVar("_Body", bound=bodies.Revision)


class _Queue:
    """A decorator that runs routes on a limited number of threads. Further requests wait for a free one."""

    def __init__(self, threads: int) -> None:
        self._limiter = CapacityLimiter(threads)

    def __call__(self, route: Callable[_Arguments, _Answer]) -> Callable[_Arguments, Awaitable[_Answer]]:
        @wraps(route)
        async def in_turn(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Answer:
            return await to_thread.run_sync(partial(route, *args, **kwargs), limiter=self._limiter)

        return in_turn


def routes(workspace: FollowedFile) -> APIRouter:
    router = APIRouter()
    # The queues are separate, so that neither a change nor a health check waits behind a crowd of predictions.
    classifying, changing = _Queue(allowed_cores()), _Queue(1)

    @router.post("/predict", response_model_exclude_unset=True)
    @classifying
    def predict(body: bodies.Texts) -> bodies.Predictions:
        """Answer each text with a class, or reject it as unsure or unknown."""
        with workspace.reading() as view:
            answers = view.predict(body.texts)
            if body.threshold is not None:
                answers = [answer.at(body.threshold) for answer in answers]
            return bodies.Predictions(revision=view.revision, predictions=_predictions(view, body.texts, answers))

    @router.post("/explain", response_model_exclude_unset=True)
    @classifying
    def explain(body: bodies.Text) -> bodies.Explanation:
        """Answer one text with the reason, the likeliest classes and their nearest examples."""
        with workspace.reading() as view:
            why = view.explain(body.text)
            if body.threshold is not None:
                why = why.at(body.threshold)
            scores = why.scores[: max(body.top, len(why.prediction.labels))]
            [prediction] = _predictions(view, [body.text], [why.prediction])
            return _body(bodies.Explanation, why, revision=view.revision, prediction=prediction, scores=scores)

    @router.get("/classes")
    def list_classes() -> bodies.Classes:
        """List the seen classes."""
        with workspace.reading() as view:
            descriptions, guesses = view.descriptions, view.guess_counts
            classes = [
                bodies.SeenClass(
                    label=label, examples=size, guesses=guesses.get(label, 0), description=descriptions.get(label, "")
                )
                for label, size in view.class_sizes.items()
            ]
            return bodies.Classes(revision=view.revision, classes=classes, multi_label=view.multi_label)

    @router.post("/classes")
    @changing
    def add(body: bodies.Examples) -> bodies.AddReport:
        """Add new classes, or more examples of seen ones, as one change."""
        with workspace.changing() as (classifier, made):
            report = classifier.add(body.texts, body.labels)
            alike = alike_names(classifier.classes, new=report.new_classes)
            return _body(bodies.AddReport, report, revision=classifier.revision, changed=bool(made), alike=alike)

    @router.delete("/classes")  # The label isn't in the path, where clients and proxies would tidy “/” and “..” away.
    @changing
    def remove_class(label: str) -> bodies.Revision:
        """Remove a class and its examples."""
        with workspace.changing() as (classifier, _):
            classifier.remove_class(label)
            return bodies.Revision(revision=classifier.revision)

    @router.get("/health")
    def health() -> bodies.Health:
        """Succeed if the service can answer."""
        with workspace.reading() as view:
            return bodies.Health(revision=view.revision, problem=workspace.problem)

    return router


def _predictions(view: Classifier, texts: Sequence[str], answers: Sequence[Prediction]) -> list[bodies.Prediction]:
    """Add the sentiments if the workspace has them on. No request can ask for them, and so none causes a download."""
    found = [bodies.Prediction.model_validate(answer) for answer in answers]
    if view.sentiment:
        for body, sentiments in zip(found, view.sentiments(texts, [each.labels for each in answers]), strict=True):
            body.sentiments = {label: bodies.Sentiment.model_validate(each) for label, each in sentiments.items()}
    return found


def _body(kind: type[_Body], result: object, **given: object) -> _Body:
    """Fill a body with the fields that are given, and the rest from the library's result."""
    return kind.model_validate({name: getattr(result, name) for name in kind.model_fields if name not in given} | given)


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
        _load_models(workspace)
        host, port = listener.getsockname()[:2]
        announce(f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}")
        uvicorn.Server(config).run([listener])


def _load_models(workspace: FollowedFile) -> None:
    """Load the models at start-up, so that a failure ends the command and no client has to wait for them."""
    with workspace.reading() as view:
        if view.classes:
            view.predict(["warm"])
            if view.sentiment:
                view.sentiments(["warm"], [view.classes[:1]])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The latter is for a name that can't be encoded.
        raise OwlError(f"Can't listen on “{host}”, port {port}: {error}. Choose another --port or --host.") from error
    # Connections inherit this. asyncio doesn't set it on such a socket, and each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
