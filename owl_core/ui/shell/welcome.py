"""Where to begin: the steps of the analyst's loop, each a link to its page."""

import streamlit as st

from owl_core.ui.shell import navigation

_HIDDEN = "welcome-hidden"
_STEPS = {
    "Add classes": navigation.CLASSES,
    "Try a text": navigation.TRY_A_TEXT,
    "Classify a file": navigation.CLASSIFY_A_FILE,
    "Review the inbox": navigation.INBOX,
    "Check the results": navigation.EVALUATE,
}


def strip() -> None:
    # The outer container is always there, or hiding the strip would shift the page's elements and reset them.
    with st.container():
        if st.session_state.get(_HIDDEN):
            return
        with st.container(key="welcome", horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown("**Where to begin**", width="content")
            for number, (label, page) in enumerate(_STEPS.items(), start=1):
                st.page_link(page.script, label=label, icon=f":material/counter_{number}:")
            st.space("stretch")
            st.button("Hide", type="tertiary", on_click=st.session_state.update, args=({_HIDDEN: True},))
