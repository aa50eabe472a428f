"""Checking the stored texts for a class that they were never checked for, the likeliest first."""

import time
from itertools import islice

import streamlit as st

from owl_core.errors import OwlError
from owl_core.ui.components import display, pickers
from owl_core.ui.components.feedback import tell
from owl_core.ui.review.confirming import READING_SECONDS, SCREENFUL
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted


def show(workspace: Workspace) -> None:
    classifier = workspace.classifier
    counts = remembered("older-counts", workspace.version, lambda: classifier.unchecked_counts)
    if not counts:
        display.notice("Every stored text is checked for every class. Come back when you have added a class.")
        return
    if (label := pickers.one("Class to check", list(counts), "class-to-check", next(iter(counts)))) is None:
        return
    with st.spinner("Finding the likeliest texts…"):
        found, shown_at = remembered(
            "older-texts",
            (workspace.version, label),
            lambda: (classifier.unchecked(label), time.monotonic()),
        )
    shown = dict(islice(found.items(), SCREENFUL))
    key = f"older-{hash((classifier, label, *shown))}"

    def save() -> None:
        """As a callback it has the texts that were on the screen, whatever has been learned meanwhile."""
        having = [text for place, text in enumerate(shown) if st.session_state[f"{key}-{place}"]]
        lacking = [text for text in shown if text not in having]
        try:
            if time.monotonic() - shown_at < READING_SECONDS:
                raise OwlError("A click came before you could read these texts, and did nothing.")
            classifier.confirm(label, having, lacking)
            tell(f"Saved: {counted(len(having), 'text')} with “{label}”, and {len(lacking)} without.")
        except OwlError as error:
            tell(str(error), "error")

    with st.form(key, border=False), st.container(gap="xsmall"):
        display.note(
            f"The {len(shown)} likeliest of {counted(len(found), 'stored text')} never checked for “{label}”. "
            "Tick those that have it. The others are saved as lacking it, and no other class changes."
        )
        for place, (text, chance) in enumerate(shown.items()):
            with st.container(horizontal=True, wrap=False, gap="xsmall"):
                is_likely = chance > classifier.threshold
                st.checkbox(f"Text {place + 1}", is_likely, key=f"{key}-{place}", label_visibility="collapsed")
                display.line(text, f"{chance:.0%}")
        st.form_submit_button("Save these checks", key=f"{key}-save", type="primary", on_click=save)
