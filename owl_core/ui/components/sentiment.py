"""Praise and criticism on the pages: the workspace's switch, the wait for a file's sentiments, and correcting one."""

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display
from owl_core.ui.components.feedback import changing, progress_bar, showing_errors
from owl_core.ui.shell import access

TITLES = {"positive": "▲ Positive", "negative": "▼ Negative", "mixed": "◆ Mixed", "neutral": "● Neutral"}


def switch(classifier: Classifier) -> None:
    """Show the workspace's one switch for sentiment."""
    if access.demo_only():
        return
    is_on = classifier.sentiment
    if st.toggle("Tell praise from criticism", is_on) != is_on:
        with showing_errors(), changing(classifier, "Done."), progress_bar("Downloading") as progress:
            classifier.use_sentiment(not is_on, progress=progress)
    display.note("For each class of a text: positive, negative, mixed or neutral.")


def ready(file: KeptFile) -> bool:
    return file.store.snapshot().settings.sentiment
