"""The Review page, where the analyst accepts proposed classes and checks the rows of a kept file."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display, kept, undo
from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.review import assistance, confirming, inbox, proposals, questions, sentiments
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.workspace import Workspace

TAB = "review-tab"
PROPOSED, ONE_AT_A_TIME, MANY_AT_ONCE = "Proposed classes", "One at a time", "Many at once"


def body(workspace: Workspace) -> None:
    classifier = workspace.classifier
    assistance.status(workspace)
    above = st.container()
    views: dict[str, Callable[[Workspace], None]] = {
        PROPOSED: partial(proposals.show, go_on=lambda: st.session_state.update({TAB: ONE_AT_A_TIME})),
        ONE_AT_A_TIME: partial(on_a_kept_file, questions.show),
        MANY_AT_ONCE: partial(on_a_kept_file, confirming.show),
        **({"Praise or criticism": partial(on_a_kept_file, sentiments.show)} if classifier.sentiment else {}),
        **({"Older texts": confirming.older_texts} if classifier.multi_label else {}),
        "Other texts": inbox.other_texts,
    }
    if st.session_state.get(TAB) not in views:
        st.session_state[TAB] = ONE_AT_A_TIME if classifier.classes and classifier.files else PROPOSED
    if st.session_state[TAB] not in {ONE_AT_A_TIME, MANY_AT_ONCE}:  # These redraw only themselves, so it would lag.
        with above:
            undo.last_change(classifier)
    for tab, view in zip(st.tabs(list(views), key=TAB, on_change="rerun"), views.values(), strict=True):
        with tab, showing_errors():
            if tab.open:
                view(workspace)


def on_a_kept_file(view: Callable[[Workspace, KeptFile], None], workspace: Workspace) -> None:
    if (file := kept.chosen(workspace)) is None:
        display.notice("There is no file to review yet. Upload one, and keep it in this workspace.")
        navigation.CLASSIFY_A_FILE.link()
    else:
        assistance.offer_labels(workspace, file)
        view(workspace, file)


layout.show(navigation.REVIEW, body, needs_classes=False)
