"""Who may use the workbench, and how much of it. `owl app` says so in the environment, where each page reads it."""

import hmac
import os
from dataclasses import dataclass, field
from hashlib import sha256

import streamlit as st

from owl_core.errors import OwlError
from owl_core.utils.environment import is_loopback

PASSWORD_VARIABLE = "OWL_PASSWORD"
DEMO_VARIABLE = "OWL_DEMO"

_SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Access:
    """An address to listen on, and the password to ask for. Only loopback and the demo can do without one."""

    host: str
    password: str | None = field(default=None, repr=False)
    demo: bool = False

    def __post_init__(self) -> None:
        if self.password is None and needs_password(self.host, demo=self.demo):
            raise OwlError(
                "Other machines could reach this workbench, so it needs a password. "
                f"Set {PASSWORD_VARIABLE} and start it again, or start it on 127.0.0.1."
            )
        if self.password is not None and len(self.password) < _SHORTEST_PASSWORD:
            raise OwlError(f"The workbench's password is too short. Use {_SHORTEST_PASSWORD} characters or more.")

    def accepts(self, guess: str) -> bool:
        return self.password is not None and hmac.compare_digest(_digest(guess), _digest(self.password))


def current() -> Access:
    """Return the rules of the running server, however it was started, or raise if they are unsafe."""
    return at(st.get_option("server.address") or "")  # None is every interface.


def at(host: str) -> Access:
    return Access(host, password(), demo_only())


def password() -> str | None:
    return os.environ.get(PASSWORD_VARIABLE) or None


def needs_password(host: str, *, demo: bool) -> bool:
    return not (demo or is_loopback(host))


def demo_only() -> bool:
    """Whether visitors get their own copy of the demo and nothing else: no files, no jobs and no other encoder."""
    return bool(os.environ.get(DEMO_VARIABLE))


def refuse_in_demo(what: str) -> None:
    if demo_only():
        raise OwlError(not_in_demo(what))


def not_in_demo(what: str) -> str:
    return f"{what} is switched off in this shared demo. Run OWL on your own machine for that."


def _digest(text: str) -> bytes:
    """Digests are equally long, so comparing them doesn't give away the password's length."""
    return sha256(text.encode(errors="surrogatepass")).digest()
