"""One text's answer, with its evidence and the buttons that correct it, on a page or in a dialog over a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.decision.explanation import Explanation
from owl_core.errors import OwlError
from owl_core.results import Polarity, lacks_sentiment
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.ui.components import display, encoder_choice, explanation, pickers, reviewer, sentiment
from owl_core.ui.components.feedback import confirm, showing_errors
from owl_core.ui.components.undo import own_changes
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import is_blank, quoted
from owl_core.workspace import consequences

_BUTTON, _PRESSED_FOR = "why button", "class-pressed-for"
_RETYPED = "Nothing was saved, because the text had changed. This is the new text's answer: check it, and press again."
_COLUMNS = {
    "Checked": st.column_config.TextColumn(width=90),
    "Text": st.column_config.TextColumn(width=340),
    "Closest class": st.column_config.TextColumn(width=160),
    "Classes": st.column_config.TextColumn(width=240),
    "Sentiment": st.column_config.TextColumn(width=110),
    "Classes and sentiments": st.column_config.TextColumn(width=340),
    "Phrase": st.column_config.TextColumn(width=240),
    "Should be": st.column_config.TextColumn(width=160),
    "Probability": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01),
}
"""The column widths of a table of answers. Without them, long class names push the probability out of view."""


@dataclass(frozen=True, slots=True)
class TextBox:
    """The form and the key of the box in which the text is typed.

    The buttons that correct the answer go in the same form, so that a click sends the box's current text along.
    """

    form: display.Container
    key: str


@dataclass(frozen=True, slots=True)
class KeptRow:
    """The row of a file that the text came from. A correction is then saved as a decision on that row."""

    file: KeptFile | UnkeptFile
    position: int


def show(
    workspace: Workspace,
    text: str,
    *,
    among: tuple[str, ...] | None = None,
    threshold: float | None = None,
    box: TextBox | None = None,
    row: KeptRow | None = None,
) -> None:
    """Show a text's answer, the buttons that correct it, and the evidence.

    `among` limits the classes, and `threshold` overrides the saved one, for this answer only.
    """
    classifier, inputs = workspace.classifier, (workspace.version, text)
    classes = among or classifier.classes
    key = f"asked-{hash((workspace.identity, text, *classes))}"
    asked = [label] if (label := st.session_state.get(key)) else []  # The choice in “Why not another class?”.
    answer = remembered(
        "explanation",
        (inputs, among, asked),
        lambda: classifier.explain(text, among=among, top=explanation.MANY_BARS, including=asked),
    )
    answer = answer if threshold is None else answer.at(threshold)
    with box.form if box else st.form("actions", border=False, enter_to_submit=False):
        explanation.verdict(answer)
        if answer.scores and among is None:
            _actions(workspace, answer, box, row)
    if not answer.scores:
        return
    with st.container():
        if preset := answer.prediction.needs_encoder:
            encoder_choice.switch_button(classifier, preset, key="switch-for-a-text")
        if among is None:
            own_changes(workspace, text).show()
        else:
            display.note(
                f"This is the answer with {len(among):,} of your {len(classifier.classes):,} classes. Nothing is saved."
            )
        if not _sentiments(workspace, answer, row, can_correct=among is None):
            explanation.phrases(answer)
        explanation.rivals(answer)
    explanation.probabilities(answer, len(classes))
    with st.container(gap="xsmall"):
        explanation.ignored(answer)
    standing, words = st.columns(2, gap="medium")
    explanation.neighbours(answer)
    _why_not(answer, classes, key)
    with standing:
        explanation.standing(answer)
    with words:
        label = answer.scores[0].label
        effects = remembered("words", (inputs, label), lambda: classifier.word_effects(text, label))
        explanation.words(answer, effects, label)


@st.dialog("Why this answer?", width="large", on_dismiss="rerun")
def dialog(
    workspace: Workspace,
    text: str,
    threshold: float | None = None,
    should_be: str | None = None,
    row: KeptRow | None = None,
) -> None:
    """Show a text's answer in a dialog. The page reruns when the dialog closes, and so shows any correction."""
    explanation.question(text, should_be)
    with showing_errors():
        show(workspace, text, threshold=threshold, row=row)


def table(
    workspace: Workspace,
    rows: pd.DataFrame,
    key: str,
    *,
    threshold: float | None = None,
    height: int,
    headings: Mapping[str, str] | None = None,
    file: KeptFile | UnkeptFile | None = None,
    opens: Callable[[str, str | None], None] | None = None,
) -> bool:
    """Show a paged table in which a click on a row explains its text, and return whether a row was clicked.

    The click passes the row's `Text` and `Should be` cells to `opens`, or by default to `dialog`. If the rows are from
    a `file`, their index must be their positions in it.
    """
    rows = rows.iloc[display.page_of(len(rows), key)]
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), str))  # Or every category would be sent.
    texts = rows["Text"].tolist()
    # A selection is a row number, so a new key must clear it when the rows change.
    key = f"{key}-{hash((file, *texts, *rows.index))}"
    clicked, pressed = f"{key}-clicked", f"{key}-pressed"

    def note_the_cell() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            st.session_state[clicked] = row

    def note_the_button() -> None:
        st.session_state[clicked] = st.session_state[pressed]["row"]

    # Streamlit ignores a second click on the selected cell, so each row also has a button.
    button = st.column_config.ButtonColumn("", width=64, pinned=True, on_click=note_the_button, key=pressed)
    st.dataframe(
        rows.assign(**{_BUTTON: "Why?"}),
        key=key,
        column_config={**_COLUMNS, **(headings or {}), _BUTTON: button},
        hide_index=True,
        height=height,
        on_select=note_the_cell,
        selection_mode="single-cell",
    )
    if clicked not in st.session_state:
        return False
    row = st.session_state.pop(clicked)
    should_be = rows["Should be"].iloc[row] if "Should be" in rows else None
    if opens:
        opens(texts[row], should_be)
    else:
        dialog(workspace, texts[row], threshold, should_be, KeptRow(file, int(rows.index[row])) if file else None)
    return True


def _sentiments(workspace: Workspace, answer: Explanation, row: KeptRow | None, can_correct: bool) -> bool:
    """If the switch is on, show what the text says of each of its classes. Return whether that quoted any phrase."""
    classifier, text, labels = workspace.classifier, answer.text, answer.prediction.labels
    if not (classifier.sentiment and labels and sentiment.has_model("text")):
        return False

    def save(label: str, polarity: Polarity | None) -> None:
        given = [{label: polarity}]
        own_changes(workspace, text).make(
            partial(row.file.label_sentiments, [row.position], given, by=reviewer.name(), picked=True)
            if row
            else partial(classifier.label_sentiments, [text], given, picked=True)
        )

    [found] = remembered(
        "sentiments", (workspace.version, text, labels), lambda: classifier.sentiments([text], [labels])
    )
    sentiment.of_a_text(found, f"polarity-{hash((classifier, text))}", save if can_correct else None)
    return not lacks_sentiment(found)


def _why_not(answer: Explanation, classes: Sequence[str], key: str) -> None:
    question, reply = st.columns([1, 2], gap="medium")
    with question:
        label = pickers.one("Why not another class?", classes, key, placeholder="Choose a class")
    with reply:
        explanation.cards(score for score in answer.scores if score.label == label)


def _actions(workspace: Workspace, answer: Explanation, box: TextBox | None, row: KeptRow | None) -> None:
    """Offer to give the text an existing class or a new one, or to confirm that it has none."""
    classifier, text = workspace.classifier, answer.text
    given = answer.prediction.labels if answer.multi_label else ()
    key = f"action-{hash((text, classifier.revision, answer.prediction.best_label, given))}"
    seen, new = f"{key}-seen", f"new-class-{classifier.revision}-{box.key if box else key}"

    def on_this_text(action: Callable[[], object]) -> None:
        if box and (typed := st.session_state[box.key]) != text:
            own_changes(workspace, typed).problem = _RETYPED
        else:
            own_changes(workspace, text).make(action)

    def chosen() -> list[str]:
        return list(st.session_state[seen]) if answer.multi_label else [st.session_state[seen]]

    def add_to_existing() -> None:
        if box and (typed := st.session_state[box.key]) != text:
            st.session_state[_PRESSED_FOR] = {typed: chosen()}
        on_this_text(lambda: _decide(classifier, answer, chosen(), row))

    def start_class() -> None:
        name = _new_name(classifier, st.session_state[new].strip(), text)
        _decide(classifier, answer, [*chosen(), name] if answer.multi_label else [name], row)

    labels = [score.label for score in answer.scores][: pickers.MOST_OPTIONS]
    # If a press was refused because the text had changed, the classes that were chosen stay for the next press.
    pressed_for = [label for label in st.session_state.get(_PRESSED_FOR, {}).get(text, ()) if label in labels]
    if answer.guessed_as:
        display.notice(_guess_in_words(answer), lead="Not checked yet")
    if answer.multi_label:
        default = given if answer.held_by else pressed_for or given
        pickers.several("Its classes", labels, seen, [each for each in default if each in labels], placeholder="None")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(horizontal=True, width="content", gap="xsmall"):
            if answer.multi_label:
                action = "Save these classes"
            else:
                action = f"{'Move' if answer.held_by else 'Add'} it to this class"
                with st.container(width=240):
                    pickers.one("Its class", labels, seen, [*pressed_for, *labels][0], label_visibility="collapsed")
            st.form_submit_button(action, key=f"{key}-add", on_click=add_to_existing)
        with st.popover("Start a new class", key=f"{key}-popover"):
            st.text_input("Name of the new class", key=new)
            st.form_submit_button(
                "Start it with this text",
                key=f"{key}-start",
                type="primary",
                on_click=lambda: on_this_text(start_class),
            )
            if st.session_state.get(f"{key}-start"):  # The popover stays open, and would cover a message below it.
                own_changes(workspace, text).show_problem()
        st.form_submit_button(
            "It belongs to none",
            key=f"{key}-none",
            on_click=lambda: on_this_text(lambda: _decide(classifier, answer, [], row)),
            help="Keeps it as a counter-example, which helps to reject texts like it.",
        )
    taking = "take this text out of that class" if answer.multi_label else "move this text"
    for sentence in consequences.warnings_for_taking_examples(classifier, answer.held_by + answer.guessed_as):
        display.notice(f"If you {taking} or say that it belongs to none, {sentence}", "warning")


def _guess_in_words(answer: Explanation) -> str:
    remedy = "Saving its classes confirms or corrects that." if answer.multi_label else "Adding it there confirms it."
    guess = "the assistant's guess" if answer.by_assistant else "a guess"
    return f"This text is an example of {quoted(answer.guessed_as)}, but only as {guess}. {remedy}"


def _new_name(classifier: Classifier, name: str, text: str) -> str:
    if is_blank(name):
        raise OwlError("Give the new class a name.")
    if name in classifier.classes:
        raise OwlError(f"“{name}” is a class already. Choose it from the list, or give another name.")
    confirm(consequences.warnings_for_name(name, classifier.classes), text)
    return name


def _decide(classifier: Classifier, answer: Explanation, labels: list[str], row: KeptRow | None) -> None:
    if row is not None:
        row.file.label([row.position], [labels], by=reviewer.name())
    elif not labels:
        classifier.add_counter_examples([answer.text])
    else:  # A text that is stored already moves, or it would be in two classes.
        classifier.add([answer.text], [labels] if answer.multi_label else labels, move=True, by_hand=True)
