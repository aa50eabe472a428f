"""The box for a text to try, with a few to start from."""

import streamlit as st

from owl_core.ui.shell import demo
from owl_core.ui.shell.workspace import Workspace

_UNRELATED = {"An unrelated text": "Jupiter's largest moon is bigger than the planet Mercury"}


def text_box(workspace: Workspace) -> str:
    """Return the text to classify. It stays while the user visits other pages."""
    key = f"text-{hash(workspace.path)}"
    suggestions = demo.SUGGESTIONS | _UNRELATED if workspace.is_demo else _UNRELATED
    if workspace.is_demo:
        st.session_state.setdefault(key, next(iter(suggestions.values())))

    text = st.text_area("Text", key=key, height=96, placeholder="Type or paste a text", persist_state="session")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Classify", type="primary")  # Leaving the box sends its text; this gives the mouse a place to go.
        st.caption("or try", width="content")
        for label, suggestion in suggestions.items():
            st.button(label, on_click=st.session_state.update, args=({key: suggestion},))
    return text
