"""The sidebar's control that erases everything about one person from the open workspace."""

import pandas as pd
import streamlit as st

from owl_core.results import Traces
from owl_core.ui.components import display
from owl_core.ui.components.feedback import finish, showing_errors
from owl_core.ui.shell.state import fresh_key, reset
from owl_core.ui.shell.workspace import Workspace
from owl_core.workspace.forgetting import OUT_OF_REACH

_NAME, _OPEN, _SHOWN = "forgetting", "forgetting-open", "traces-shown"
_ROWS_IN_VIEW = 8


def control(workspace: Workspace) -> None:
    """Draw the button, and the dialog that shows what contains a text and erases that on a second click."""
    # The key includes the workspace, so that a late click can't erase from another.
    key = f"{fresh_key(_NAME)}-{hash(workspace.identity)}"
    if st.button("Forget a person", icon=":material/person_remove:", width="stretch", key=key):
        st.session_state[_OPEN] = key
    if st.session_state.get(_OPEN) == key:
        _dialog(workspace, key)


def _close() -> None:
    st.session_state.pop(_SHOWN, None)
    reset(_NAME)


@st.dialog("Forget a person", width="large", on_dismiss=_close)
def _dialog(workspace: Workspace, key: str) -> None:
    with showing_errors():
        with st.form(f"{key}-form", border=False):
            text = st.text_input("Name, e-mail address or customer number", key=f"{key}-text", autocomplete="off")
            st.caption("OWL searches the examples, the kept files and the history, and shows what would go.")
            if st.form_submit_button("Find"):
                st.session_state.pop(_SHOWN, None)
                st.session_state[_SHOWN] = key, text, workspace.classifier.traces(text)
        shown_for, text, traces = st.session_state.get(_SHOWN, (None, "", None))
        if shown_for == key:
            _offer(workspace, text, traces, key)


def _offer(workspace: Workspace, text: str, traces: Traces, key: str) -> None:
    display.notice(traces.summary, "warning" if traces else "info")
    if not traces:
        return
    if traces.found:  # There may be only hashes of dismissed texts to erase.
        table = pd.DataFrame(traces.found, columns=["What", "Where", "Text"])
        st.dataframe(table, hide_index=True, height=display.table_height(len(table), _ROWS_IN_VIEW))
    display.note(f"This can't be undone. {OUT_OF_REACH}")
    most = traces.is_most and st.checkbox("Yes, erase most of the workspace", key=f"{key}-most-{hash(traces)}")
    if st.button(
        "Erase for good",
        icon=":material/delete_forever:",
        type="primary",
        key=f"{key}-erase-{hash(traces)}",
        disabled=traces.is_most and not most,
    ):
        erased = workspace.classifier.forget(text, traces, most=most)
        _close()
        finish(f"Erased for good: {erased.counts}. {OUT_OF_REACH}" if erased else erased.summary)
