"""Undoing changes, and forgetting them."""

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.ui.components import display
from owl_core.ui.components.controls import page_of
from owl_core.ui.components.feedback import finish, plain_errors


def undo_button(classifier: Classifier) -> None:
    """Offer to take back the newest change, and say what that is."""
    with st.container(horizontal=True, vertical_alignment="center"), plain_errors():
        if not (history := classifier.history):
            return
        newest = history[0]
        # Keyed by the change, so that a click never undoes a newer one made in another tab.
        if st.button("Undo", icon=":material/undo:", key=f"undo-{newest.id}"):
            finish(f"Undone: {classifier.undo(newest).description}")
        display.note(f"Last change: {newest.description}")


def history_list(classifier: Classifier) -> None:
    if not (history := classifier.history):
        display.notice("There is nothing to undo. Each change that you make to the classes will be listed here.")
        return
    shown = history[page_of(len(history), "history")]
    changes = [(f"{change.time.astimezone():%Y-%m-%d %H:%M:%S}", change.description) for change in shown]
    st.dataframe(pd.DataFrame(changes, columns=["When", "Change"]), hide_index=True)
    with st.popover("Clear the history", icon=":material/delete_forever:"), plain_errors():
        st.write("Removed texts will leave the file for good, and these changes can no longer be undone.")
        if st.button("Clear it for good", type="primary"):
            classifier.clear_history()
            finish("The history is cleared.")
