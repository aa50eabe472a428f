"""Why a text got its outcome, and what to do about it: on a page, in a dialog, or from a row of a table."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.decision.explanation import Explanation
from owl_core.errors import OwlError
from owl_core.ui.components import display, encoder_choice, explanation, pickers
from owl_core.ui.components.controls import page_of
from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.components.undo import OwnChanges, own_changes
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import canonical, is_blank

_BUTTON = "why button"
COLUMNS = {
    "Text": st.column_config.TextColumn(width=340),
    "Closest class": st.column_config.TextColumn(width=160),
    "Should be": st.column_config.TextColumn(width=160),
    "Probability": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
}
"""How a table of answers is laid out. Left to themselves, long class names push the probability out of view."""


def show(
    workspace: Workspace, text: str, *, among: tuple[str, ...] | None = None, threshold: float | None = None
) -> None:
    """Show the verdict, the actions and the evidence. `among` and `threshold` ask what if, and save nothing."""
    classifier, inputs = workspace.classifier, (workspace.version, text)
    classes = among or classifier.classes
    key = f"asked-{hash((workspace.path, text, *classes))}"
    asked = [label] if (label := st.session_state.get(key)) else []  # Its control is below the answer.
    answer = remembered(
        "explanation",
        (inputs, among, asked),
        lambda: classifier.explain(text, among=among, top=explanation.MANY_BARS, including=asked),
    )
    answer = answer if threshold is None else answer.at(threshold)
    explanation.verdict(answer)
    if not answer.scores:
        return
    changes = own_changes(workspace, text)
    with st.container():
        if preset := answer.prediction.needs_encoder:
            encoder_choice.switch_button(classifier, preset, key="switch-for-a-text")
        if among is None:
            _actions(answer, changes)
            changes.show()
        else:
            display.note(
                f"This is the answer with {len(among):,} of your {len(classifier.classes):,} classes. Nothing is saved."
            )
        explanation.rivals(answer)
    explanation.probabilities(answer, len(classes))
    with st.container(gap="xsmall"):
        explanation.ignored(answer)
    standing, words = st.columns(2, gap="medium")
    explanation.neighbours(answer)
    _ask(answer, classes, key)
    with standing:
        explanation.standing(answer)
    with words:
        label = answer.scores[0].label
        effects = remembered("words", (inputs, label), lambda: classifier.word_effects(text, label))
        explanation.words(answer, effects, label)


@st.dialog("Why this answer?", width="large", on_dismiss="rerun")
def dialog(workspace: Workspace, text: str, threshold: float | None = None, should_be: str | None = None) -> None:
    """Show the same over the page, which catches up with any change when the dialog closes."""
    explanation.question(text, should_be)
    with showing_errors():
        show(workspace, text, threshold=threshold)


def table(
    workspace: Workspace,
    rows: pd.DataFrame,
    key: str,
    *,
    threshold: float | None = None,
    height: int,
    headings: Mapping[str, str] | None = None,
) -> None:
    """Show `rows` a page at a time. A click on a row opens the dialog on its `Text`, with any `Should be`."""
    rows = rows.iloc[page_of(len(rows), key)]
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), str))  # Or every category would be sent.
    texts = rows["Text"].tolist()
    key = f"{key}-{hash(tuple(texts))}"  # A selection is by position, so it must end when the rows change.
    clicked, pressed = f"{key}-clicked", f"{key}-pressed"

    def note_the_cell() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            st.session_state[clicked] = row

    def note_the_button() -> None:
        st.session_state[clicked] = st.session_state[pressed]["row"]

    # A click on the cell that is selected already is no event, but one on a button always is.
    button = st.column_config.ButtonColumn("", width=64, pinned=True, on_click=note_the_button, key=pressed)
    st.dataframe(
        rows.assign(**{_BUTTON: "Why?"}),
        key=key,
        column_config={**COLUMNS, **(headings or {}), _BUTTON: button},
        hide_index=True,
        height=height,
        on_select=note_the_cell,
        selection_mode="single-cell",
    )
    if clicked in st.session_state:
        row = st.session_state.pop(clicked)
        dialog(workspace, texts[row], threshold, rows["Should be"].iloc[row] if "Should be" in rows else None)


def _ask(answer: Explanation, classes: Sequence[str], key: str) -> None:
    question, reply = st.columns([1, 2], gap="medium")
    with question:
        label = pickers.one("Why not another class?", classes, key, placeholder="Choose a class")
    with reply:
        explanation.cards(score for score in answer.scores if score.label == label)


def _actions(answer: Explanation, changes: OwnChanges) -> None:
    """Offer to give the text a class, seen or new, or to confirm that it has none."""
    classifier, text = changes.classifier, answer.text
    key = f"action-{hash((text, classifier.revision, answer.prediction.best_label))}"

    def file_under(widget: str) -> None:
        changes.make(lambda: _make_example(classifier, answer, st.session_state[widget]))

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(horizontal=True, width="content", gap="xsmall"):
            labels = [score.label for score in answer.scores]
            label = st.selectbox("Its class", labels, key=f"{key}-seen", label_visibility="collapsed", width=190)
            st.button(
                "Move it to this class" if answer.held_by else "Add it to this class",
                on_click=file_under,
                args=(f"{key}-seen",),
                disabled=answer.held_by == (label,),
            )
        with st.popover("Start a new class", key=f"{key}-popover"), st.form(f"{key}-form", border=False):
            st.text_input("Name of the new class", key=f"{key}-new")
            st.form_submit_button("Start it with this text", type="primary", on_click=lambda: file_under(f"{key}-new"))
        st.button(
            "It belongs to none",
            on_click=lambda: changes.make(lambda: classifier.add_counter_examples([text])),
            disabled=text in classifier.counter_examples,
            help="Keeps it as a counter-example, which helps to reject texts like it.",
        )


def _make_example(classifier: Classifier, answer: Explanation, label: str) -> None:
    """Make the text an example of `label`. One that is stored already moves, or it would be in two classes."""
    if is_blank(label):
        raise OwlError("Give the new class a name.")
    label = label if label in classifier.classes else label.strip()
    stored = [
        example.id
        for holder in answer.held_by
        for example in classifier.examples(holder, containing=answer.text)
        if canonical(example.text) == canonical(answer.text)
    ]
    if stored:
        classifier.move_examples(stored, label)
    else:
        classifier.add([answer.text], [label])
