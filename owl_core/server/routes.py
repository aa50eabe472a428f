"""The routes. Each answer is read from one frozen view, so none can hold half of a change."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter

from owl_core.classifier import Classifier
from owl_core.server import bodies
from owl_core.utils.threads import allowed_cores

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class _Queue:
    """Decorates routes that share a few threads, and wait their turn for one."""

    def __init__(self, threads: int) -> None:
        self._limiter = CapacityLimiter(threads)

    def __call__(self, route: Callable[_Arguments, _Answer]) -> Callable[_Arguments, Awaitable[_Answer]]:
        @wraps(route)
        async def in_turn(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Answer:
            return await to_thread.run_sync(partial(route, *args, **kwargs), limiter=self._limiter)

        return in_turn


def routes(classifier: Classifier) -> APIRouter:
    router = APIRouter()
    # Apart, so that neither a change nor a health check waits behind a crowd of predictions.
    classifying, changing = _Queue(allowed_cores()), _Queue(1)

    @router.post("/predict")
    @classifying
    def predict(body: bodies.Texts) -> bodies.Predictions:
        """Answer each text with a class, or reject it as unsure or unknown."""
        view = classifier.frozen()
        return bodies.Predictions.model_validate({"revision": view.revision, "predictions": view.predict(body.texts)})

    @router.post("/explain")
    @classifying
    def explain(body: bodies.Text) -> bodies.Explanation:
        """Answer one text with the reason, the likeliest classes and their nearest examples."""
        view = classifier.frozen()
        why = view.explain(body.text)
        fields = {name: getattr(why, name) for name in bodies.Explanation.model_fields if name != "revision"}
        return bodies.Explanation.model_validate(fields | {"revision": view.revision, "scores": why.scores[: body.top]})

    @router.get("/classes")
    def list_classes() -> bodies.Classes:
        """List the seen classes."""
        view = classifier.frozen()
        descriptions = view.descriptions
        classes = [
            bodies.SeenClass(label=label, examples=size, description=descriptions.get(label, ""))
            for label, size in view.class_sizes.items()
        ]
        return bodies.Classes(revision=view.revision, classes=classes)

    @router.post("/classes")
    @changing
    def add(body: bodies.Examples) -> bodies.AddReport:
        """Add new classes, or more examples of seen ones, as one change."""
        report = classifier.add(body.texts, body.labels)
        fields = {name: getattr(report, name) for name in bodies.AddReport.model_fields if name != "revision"}
        return bodies.AddReport(revision=classifier.revision, **fields)

    @router.delete("/classes")  # The label isn't in the path, where clients and proxies would tidy “/” and “..” away.
    @changing
    def remove_class(label: str) -> bodies.Revision:
        """Remove a class and its examples."""
        classifier.remove_class(label)
        return bodies.Revision(revision=classifier.revision)

    @router.get("/health")
    def health() -> bodies.Revision:
        """Succeed if the workspace can be read."""
        return bodies.Revision(revision=classifier.revision)

    return router
