"""The name that is saved with a person's decisions.

A cookie keeps it over a reload. In the URL, it would pass to every colleague who was sent a link.
"""

from urllib.parse import quote, unquote

import streamlit as st

from owl_core.ui.components import display

_NAME, _TYPED, _COOKIE = "reviewer-name-field", "reviewer-name-typed", "owl-reviewer"
_LONGEST = 60  # characters
_KEPT_FOR = 365 * 24 * 60 * 60  # seconds


def name() -> str:
    """Return the name of the person at this browser tab, or "" if they haven't given one."""
    if _TYPED in st.session_state:
        return str(st.session_state[_TYPED])
    return unquote(st.context.cookies.to_dict().get(_COOKIE, ""))[:_LONGEST]


def name_field() -> None:
    """Ask for the name. The frame around every page does this, so a page only needs to call `name`."""

    def keep() -> None:
        st.session_state[_TYPED] = st.session_state[_NAME].strip()

    st.session_state[_NAME] = name()
    with st.container():
        st.text_input(
            "Your name",
            key=_NAME,
            on_change=keep,
            max_chars=_LONGEST,
            placeholder="Your name, for decisions",
            icon=":material/person:",
            label_visibility="collapsed",
        )
        if _TYPED in st.session_state:
            cookie = f"{_COOKIE}={quote(name(), safe='')}; max-age={_KEPT_FOR}; path=/; samesite=strict"
            display.script(f'document.cookie = "{cookie}";')
