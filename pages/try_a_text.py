"""One text: its verdict, a probability per class, and its nearest examples."""

import streamlit as st

from owl_core.ui import controls, explanation, frame, navigation, plain
from owl_core.ui.state import remembered
from owl_core.ui.text_box import text_box
from owl_core.ui.workspace import Workspace


def body(workspace: Workspace) -> None:
    main, what_if = st.columns([8, 3], gap="medium")
    with what_if:
        st.subheader("What if…", anchor=False)
        threshold = controls.threshold_slider(workspace)
        seen = controls.seen_classes(workspace)
    with main:
        text = text_box(workspace)
        if not text:
            plain.notice("Type a text above to see which class it belongs to.")
        elif not seen:
            plain.notice("No class is ticked. Tick at least one under “What if…”.")
        else:
            answer(workspace, text, seen, threshold)


def answer(workspace: Workspace, text: str, seen: tuple[str, ...], threshold: float) -> None:
    classifier = workspace.classifier
    total = len(classifier.classes)
    among = seen if len(seen) < total else None
    inputs = (workspace.version, text, among)
    result = remembered("explanation", inputs, lambda: classifier.explain(text, among=among)).at(threshold)

    explanation.verdict(result)
    if among:
        plain.note(f"This is the answer with {len(among):,} of your {total:,} classes. Nothing is saved.")
    if result.scores:
        if result.prediction.rejected:
            navigation.CLASSES.link("Should it have a class? Add one from a few examples")
        explanation.probabilities(result)
        explanation.neighbours(result)


frame.show(navigation.TRY_A_TEXT, body)
