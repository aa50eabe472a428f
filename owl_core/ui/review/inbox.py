"""The Review page's rejected texts, and its tab “Other texts”: those in no group, the map and counter-examples."""

from typing import cast

import pandas as pd
import streamlit as st

from owl_core.accepting_proposals import Draft
from owl_core.charts import text_map
from owl_core.classifier import inbox_of
from owl_core.discovery.inbox import SAMPLE, Inbox
from owl_core.ui.components import display, why
from owl_core.ui.components.feedback import changing
from owl_core.ui.review import group
from owl_core.ui.shell import navigation
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_DRAFTS, _DISMISSED = "drafts", "strays-to-dismiss"
_IN_NO_GROUP = "Texts in no group"


def current(workspace: Workspace) -> Inbox:
    """Return a sample of the inbox, which is read again only when the workspace or a kept file's answers change."""
    classifier = workspace.classifier
    files = [(file.id, file.latest_answers().basis) for file in classifier.files.values()]
    return remembered("inbox", (workspace.version, files), lambda: inbox_of(classifier, SAMPLE, fresh=False))


def draft(workspace: Workspace, *, follow: bool) -> Draft:
    """Return this browser tab's proposals. With `follow`, renew them if the inbox changed and no edit would be lost."""
    inbox, found = current(workspace), st.session_state.setdefault(_DRAFTS, {}).get(workspace.identity)
    if found and found.classifier is workspace.classifier and not found.has_lost_a_file:
        has_changed = found.inbox.texts != inbox.texts
        is_spare = not (found.is_edited or found.has_settled_some) or not found.groups
        if not (has_changed and is_spare and (follow or not found.inbox.texts)):
            return cast(Draft, found)
    with st.spinner("Looking for what the texts have in common…", show_time=True):
        st.session_state[_DRAFTS][workspace.identity] = made = Draft(workspace.classifier, inbox)
    return made


def forget_draft(workspace: Workspace) -> None:
    st.session_state.get(_DRAFTS, {}).pop(workspace.identity, None)


def say_it_is_empty(workspace: Workspace) -> None:
    if workspace.classifier.classes:
        display.notice("There are no rejected texts. The rows of your kept files that fit no class appear here.")
    else:
        display.notice("Start with a file of texts, and keep it in this workspace. OWL then proposes classes for it.")
    navigation.CLASSIFY_A_FILE.link()


def other_texts(workspace: Workspace) -> None:
    views = {_IN_NO_GROUP: _in_no_group, "Map": _map, "Counter-examples": _counter_examples}
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "Show", list(views), default=_IN_NO_GROUP, required=True, key="other-texts", label_visibility="collapsed"
        )
        st.space("stretch")
        if current(workspace).total and st.button("Dismiss all rejected texts", icon=":material/delete_sweep:"):
            with changing(workspace.classifier, "Dismissed all rejected texts."):
                workspace.classifier.dismiss()
                forget_draft(workspace)
    with group.reporting_lost_decisions(workspace):
        views[view](workspace)


def _in_no_group(workspace: Workspace) -> None:
    if shown := st.session_state.pop(_DISMISSED, None):
        with changing(workspace.classifier, f"Dismissed {counted(len(shown), 'text')}."):
            workspace.classifier.dismiss(shown)
    if not (inbox := current(workspace)).total:
        say_it_is_empty(workspace)
        return
    grouped = {text for each in draft(workspace, follow=True).groups for text in each.proposal.texts}
    if not (texts := [text for text in inbox.texts if text not in grouped]):
        display.notice("Every rejected text is in a proposed class. Any that aren't would be listed here.")
        return
    sample = f" They come from a sample of {len(inbox.texts):,}." if len(inbox.texts) < inbox.total else ""
    st.caption(f"These rejected texts are in no proposed class.{sample}")
    if workspace.classifier.classes:
        why.table(workspace, pd.DataFrame({"Text": texts}), "strays", height=display.table_height(len(texts), limit=12))
    else:
        display.paged_table(pd.DataFrame({"Text": texts}), "strays", limit=12)
    # A callback has the texts that were on the screen, whatever the inbox holds by now.
    label = f"Dismiss {counted(len(texts), 'text')}"
    st.button(label, "dismiss-strays", on_click=st.session_state.update, args=({_DISMISSED: texts},))


def _counter_examples(workspace: Workspace) -> None:
    if not (texts := workspace.classifier.counter_examples):
        display.notice("There are no counter-examples. To make one, open any text and press “It belongs to none”.")
        return
    st.caption("These are stored as belonging to no class, which helps to reject texts like them.")
    texts = texts[page := display.page_of(len(texts), "counter-examples")]
    key = f"counter-examples-{hash(workspace.version)}-{page.start}"
    rows = display.ticked_rows(pd.DataFrame({"Counter-example": texts}), key, limit=12)
    these = counted(len(rows), "counter-example")
    if st.button(f"Remove {these}" if rows else "Tick some to remove them", disabled=not rows):
        with changing(workspace.classifier, f"Removed {these}."):
            workspace.classifier.remove_counter_examples(texts[row] for row in rows)


def _map(workspace: Workspace) -> None:
    """Show the examples and the rejected texts on a map, on which the analyst draws a group of their own."""
    if not (workspace.classifier.classes or current(workspace).total):
        say_it_is_empty(workspace)
        return

    def place() -> pd.DataFrame:
        with st.spinner("Drawing the map…", show_time=True):
            return workspace.classifier.map()

    inputs = (workspace.version, list(workspace.classifier.files))
    points = display.on_request("map", inputs, place, button="Draw the map", slow=workspace.is_large)
    if points is None:
        return
    picture, selection = st.columns([5, 4], gap="medium")
    with picture:
        selected = st.plotly_chart(
            text_map(points),
            key=f"map-{hash((workspace.version, *workspace.classifier.files))}",
            on_select="rerun",
            config={"displaylogo": False, "modeBarButtonsToRemove": ["toImage", "autoScale2d"]},
            alt="Map of the examples and the rejected texts",
        ).selection.points
        drawn, inbox_size = int(points["label"].isna().sum()), current(workspace).total
        sample = (
            f" It shows a sample: {drawn:,} of {counted(inbox_size, 'rejected text')}." if drawn < inbox_size else ""
        )
        st.caption(f"Similar texts lie close together. The distance between far groups means little.{sample}")
    with selection:
        if rows := [point["customdata"] for point in selected if "customdata" in point]:
            group.decide(workspace, points["text"].loc[rows].tolist())
        else:
            display.notice("Point at a mark to read its text. Drag a loop round some crosses to make a class of them.")
