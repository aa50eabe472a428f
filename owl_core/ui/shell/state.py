"""Cached results and widget keys that one browser tab keeps between Streamlit's reruns of a page."""

from collections.abc import Callable
from typing import TypeVar, cast

import streamlit as st

T = TypeVar("T")


def remembered(name: str, inputs: object, compute: Callable[[], T]) -> T:
    """Return `compute()`, which runs again only when `inputs` differ from those last given under `name`."""
    slot = f"remembered:{name}"
    if not is_remembered(name, inputs):
        st.session_state[slot] = (inputs, compute())
    return cast(T, st.session_state[slot][1])


def is_remembered(name: str, inputs: object) -> bool:
    slot = f"remembered:{name}"
    return slot in st.session_state and st.session_state[slot][0] == inputs


def fresh_key(name: str) -> str:
    """Return a widget key that changes with each `reset(name)`."""
    return f"{name}-{st.session_state.get(f'resets:{name}', 0)}"


def reset(name: str) -> None:
    """Empty the widgets keyed by `fresh_key(name)`. Uploaders and editors can be emptied in no other way."""
    st.session_state[f"resets:{name}"] = st.session_state.get(f"resets:{name}", 0) + 1
