"""A workspace as an HTTP service. This needs the `server` extra."""

from owl_core.server.access import Access
from owl_core.server.app import create_app, serve

__all__ = ["Access", "create_app", "serve"]
