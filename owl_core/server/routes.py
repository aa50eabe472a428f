"""The routes. Each answer is read from one frozen view, so none can hold half of a change."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter

from owl_core.server import bodies
from owl_core.server.following import FollowedFile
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

    @router.post("/predict")
    @classifying
    def predict(body: bodies.Texts) -> bodies.Predictions:
        """Answer each text with a class, or reject it as unsure or unknown."""
        with workspace.reading() as view:
            answers = view.predict(body.texts)
        if body.threshold is not None:
            answers = [answer.at(body.threshold) for answer in answers]
        return bodies.Predictions.model_validate({"revision": view.revision, "predictions": answers})

    @router.post("/explain")
    @classifying
    def explain(body: bodies.Text) -> bodies.Explanation:
        """Answer one text with the reason, the likeliest classes and their nearest examples."""
        with workspace.reading() as view:
            why = view.explain(body.text)
            if body.threshold is not None:
                why = why.at(body.threshold)
            scores = why.scores[: max(body.top, len(why.prediction.labels))]
            return _body(bodies.Explanation, why, revision=view.revision, scores=scores)

    @router.get("/classes")
    def list_classes() -> bodies.Classes:
        """List the seen classes."""
        with workspace.reading() as view:
            descriptions = view.descriptions
            classes = [
                bodies.SeenClass(label=label, examples=size, description=descriptions.get(label, ""))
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


def _body(kind: type[_Body], result: object, **given: object) -> _Body:
    """Fill a body with the fields that are given, and the rest from the library's result."""
    return kind.model_validate({name: getattr(result, name) for name in kind.model_fields if name not in given} | given)
