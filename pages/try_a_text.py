"""One text: its verdict, the evidence for that, and what to do about it."""

import streamlit as st

from owl_core.ui.classify.text_box import text_box
from owl_core.ui.components import controls, display, pickers, why
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace


def body(workspace: Workspace) -> None:
    main, what_if = st.columns([8, 3], gap="medium")
    with what_if:
        threshold = controls.rejection(workspace)
        st.subheader("What if…", anchor=False)
        seen = pickers.seen_classes(workspace)
    with main:
        text = text_box(workspace)
        if not text:
            display.notice("Type a text above to see which class it belongs to.")
        elif not seen:
            display.notice("No class is ticked. Tick at least one under “What if…”.")
        else:
            among = seen if len(seen) < len(workspace.classifier.classes) else None
            why.show(workspace, text, among=among, threshold=threshold)


layout.show(navigation.TRY_A_TEXT, body)
