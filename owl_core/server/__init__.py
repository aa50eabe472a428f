"""A workspace as an HTTP service. This needs the `server` extra."""

from owl_core.server.app import create_app, serve
from owl_core.server.following import FollowedFile
from owl_core.server.gate import Access

__all__ = ["Access", "FollowedFile", "create_app", "serve"]
