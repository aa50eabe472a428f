"""The texts that have no class: a file's rejected rows, the inbox's strays, and the counter-examples."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from owl_core.ui.components import display, why
from owl_core.ui.components.batch import Batch
from owl_core.ui.components.controls import page_of, table_height
from owl_core.ui.components.feedback import finish
from owl_core.ui.components.undo import receipt_for
from owl_core.ui.shell import navigation
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted


def collect(workspace: Workspace, batch: Batch, source: object) -> None:
    """Put the rejected texts in the inbox and say so. It happens once for each `source`, so that an undo holds."""
    classifier, receipt = workspace.classifier, receipt_for(workspace, source)
    counts: dict[object, int] = st.session_state.setdefault("collected", {})
    if (subject := (workspace.path, source)) not in counts:
        receipt.make(lambda: counts.update({subject: batch.collect(classifier)}))
    if change := receipt.newest:
        display.notice(f"{counted(counts[subject], 'rejected text')} went to the inbox, not counting repeats.", "done")
    receipt.show_problem()
    with st.container(horizontal=True, vertical_alignment="center"):
        navigation.INBOX.link("Review the rejected texts")
        if change:
            receipt.undo_button(change)


def strays(workspace: Workspace, texts: Sequence[str]) -> None:
    if not texts:
        display.notice("There are no strays. A rejected text that fits no proposal would be listed here.")
        return
    st.caption("These fit no proposal. Click one to see why it was rejected, and to give it a class or none.")
    why.table(workspace, pd.DataFrame({"Text": texts}), "strays", height=table_height(len(texts), limit=12))
    if st.button(f"Dismiss {counted(len(texts), 'stray')}"):
        workspace.classifier.dismiss(texts)
        finish(f"Dismissed {counted(len(texts), 'stray')}.")


def counter_examples(workspace: Workspace) -> None:
    if not (texts := workspace.classifier.counter_examples):
        display.notice("There are no counter-examples. To make one, open any text and press “It belongs to none”.")
        return
    st.caption("You confirmed that these belong to no class, which helps to reject texts like them.")
    texts = texts[page := page_of(len(texts), "counter-examples")]
    rows = st.dataframe(
        pd.DataFrame({"Counter-example": texts}),
        key=f"counter-examples-{hash(workspace.version)}-{page.start}",
        hide_index=True,
        height=table_height(len(texts), limit=12),
        on_select="rerun",
    ).selection.rows
    these = counted(len(rows), "counter-example")
    if st.button(f"Remove {these}" if rows else "Tick some to remove them", disabled=not rows):
        workspace.classifier.remove_counter_examples(texts[row] for row in rows)
        finish(f"Removed {these}.")
