"""A workspace as an HTTP service. This needs the `server` extra."""

from owl_core.server._access import Access
from owl_core.server._app import create_app
from owl_core.server._run import serve

__all__ = ["Access", "create_app", "serve"]
