"""Choosing among classes, however many there are. A long list gets a search box, and offers only the best matches."""

from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st

MOST_OPTIONS = 100


def one(label: str, classes: Sequence[str], key: str, default: str | None = None, **options: Any) -> str | None:
    defaults = [] if default is None else [default]
    with st.container(gap="xsmall"):
        offered = _offered(label, classes, key, [*defaults, st.session_state.get(key)])
        index = offered.index(default) if default in offered else None
        name: str | None = st.selectbox(label, offered, index, key=key, **_labelled(classes), **options)
    return name


def one_or_new(label: str, classes: Sequence[str], key: str) -> str | None:
    """Return a seen class, or the name typed for a new one, without the spaces around it."""
    name = one(label, classes, key, placeholder="Choose a class, or type a new name", accept_new_options=True)
    return name if name is None or name in classes else name.strip()


def several(label: str, classes: Sequence[str], key: str, default: Sequence[str] = (), **options: Any) -> list[str]:
    with st.container(gap="xsmall"):
        offered = _offered(label, classes, key, [*default, *st.session_state.get(key, ())])
        return st.multiselect(label, offered, default, key=key, **_labelled(classes), **options)


def _offered(label: str, classes: Sequence[str], key: str, chosen: Iterable[str | None]) -> list[str]:
    """Return the options. Those that are `chosen` stay among them, or a new search would drop the choice."""
    if len(classes) <= MOST_OPTIONS:
        return list(classes)
    hint = f"Search all {len(classes):,}"
    wanted = st.text_input(label, key=f"{key}-search", type="search", placeholder=hint, live=True).strip().casefold()
    found = [name for name in classes if wanted in name.casefold()]
    if wanted:
        found.sort(key=len)  # A name that is typed in full comes first, however many others contain it.
    kept = [name for name in chosen if name is not None and name in classes]
    return list(dict.fromkeys([*kept, *found[:MOST_OPTIONS]]))


def _labelled(classes: Sequence[str]) -> dict[str, Any]:
    """Where there is a search box, that bears the label."""
    return {"label_visibility": "collapsed" if len(classes) > MOST_OPTIONS else "visible"}
