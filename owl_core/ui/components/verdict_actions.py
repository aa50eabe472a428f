"""What an analyst can do about one text: give it a class, seen or new, or confirm that it has none."""

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.decision.explanation import Explanation
from owl_core.errors import OwlError
from owl_core.ui.components.undo import Receipt
from owl_core.utils.text import canonical, is_blank


def show(explanation: Explanation, receipt: Receipt) -> None:
    classifier, text = receipt.classifier, explanation.text
    key = f"action-{hash((text, classifier.revision, explanation.prediction.best_label))}"

    def file_under(widget: str) -> None:
        receipt.make(lambda: _file(classifier, explanation, st.session_state[widget]))

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(horizontal=True, width="content", gap="xsmall"):
            labels = [score.label for score in explanation.scores]
            label = st.selectbox("Its class", labels, key=f"{key}-seen", label_visibility="collapsed", width=190)
            st.button(
                "Move it to this class" if explanation.held_by else "Add it to this class",
                on_click=file_under,
                args=(f"{key}-seen",),
                disabled=explanation.held_by == (label,),
            )
        with st.popover("Start a new class", key=f"{key}-popover"), st.form(f"{key}-form", border=False):
            st.text_input("Name of the new class", key=f"{key}-new")
            st.form_submit_button("Start it with this text", type="primary", on_click=lambda: file_under(f"{key}-new"))
        st.button(
            "It belongs to none",
            on_click=lambda: receipt.make(lambda: classifier.add_counter_examples([text])),
            disabled=text in classifier.counter_examples,
            help="Keeps it as a counter-example, which helps to reject texts like it.",
        )


def _file(classifier: Classifier, explanation: Explanation, label: str) -> None:
    """Make the text an example of `label`. One that is stored already moves, or it would be in two classes."""
    if is_blank(label):
        raise OwlError("Give the new class a name.")
    label = label if label in classifier.classes else label.strip()
    stored = [
        example.id
        for holder in explanation.held_by
        for example in classifier.examples(holder, containing=explanation.text)
        if canonical(example.text) == canonical(explanation.text)
    ]
    if stored:
        classifier.move_examples(stored, label)
    else:
        classifier.add([explanation.text], [label])
