"""Choosing a workspace's encoder, and offering the multilingual one when texts call for it."""

from collections.abc import Sequence

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.encoders import PRESETS, load_encoder
from owl_core.encoders.language import needs_multilingual
from owl_core.importing import NOT_ENGLISH, encoder_switch, switch_in_words
from owl_core.model import warnings_for_encoder
from owl_core.results import unread_in_words
from owl_core.ui.components import display
from owl_core.ui.components.feedback import changing, confirm, progress_bar, showing_errors
from owl_core.ui.shell import access
from owl_core.ui.shell.state import remembered
from owl_core.utils.types import Labels

_MULTILINGUAL = f"The multilingual encoder: {PRESETS['multilingual'].summary}."


def picker(classifier: Classifier) -> None:
    if access.demo_only():
        display.notice(access.not_in_demo("Changing the encoder"))
        return
    names, current = list(PRESETS), classifier.encoder.name
    chosen = st.radio(
        "Encoder",
        names,
        names.index(current) if current in names else None,
        format_func=str.capitalize,
        captions=[preset.summary for preset in PRESETS.values()],
        key=f"encoder-{current}",
    )
    display.note(
        f"The encoder turns texts into numbers, and this workspace uses “{current}”. Switching keeps your classes, "
        "reads every example again, and can be undone. Stay on the page until it ends."
    )
    if st.button("Switch the encoder", type="primary", disabled=chosen in (None, current)) and chosen:
        _switch(classifier, chosen)


def offer(classifier: Classifier, texts: Sequence[str], source: object) -> None:
    """Offer the multilingual encoder if the texts need it. `source` is a cache key that changes with the texts."""
    if _foreign(classifier.encoder.name, texts, source):
        display.notice(f"{NOT_ENGLISH}, and this workspace's encoder reads only English.", "warning")
        switch_button(classifier, "multilingual", key="switch-for-a-file")


def announce_switch(
    classifier: Classifier, texts: Sequence[str], labels: Sequence[Labels] | None, source: object
) -> str | None:
    """Say if saving these texts will switch the workspace's encoder, and return the preset that it will take."""
    if preset := remembered("encoder-switch", source, lambda: encoder_switch(classifier, texts, labels)):
        display.notice(switch_in_words(preset, done=False))
    return preset


def offer_for_rejected(classifier: Classifier, count: int) -> None:
    """Say how many texts were rejected for their language, and offer the encoder that would read them."""
    display.notice(unread_in_words(count, "multilingual"), "warning")
    switch_button(classifier, "multilingual", key="switch-to-multilingual")


def switch_button(classifier: Classifier, preset: str, key: str) -> None:
    if access.demo_only():
        return
    display.note(f"The {preset} encoder: {PRESETS[preset].summary}.")
    if st.button(f"Switch to the {preset} encoder", key=key):
        _switch(classifier, preset)


def for_new_workspace(texts: Sequence[str], source: object) -> str:
    """Return the preset for a new workspace of these texts. If they don't look English, ask the user."""
    if not _foreign("fast", texts, source):
        return "fast"
    display.notice(f"{NOT_ENGLISH}.", "warning")
    wanted = st.checkbox("Use the multilingual encoder", True)
    display.note(_MULTILINGUAL)
    return "multilingual" if wanted else "fast"


def download(preset: str) -> None:
    if preset != "fast":
        access.refuse_in_demo("Changing the encoder")
    with progress_bar("Downloading the encoder, this once only") as progress:
        load_encoder(preset, progress)


def _foreign(encoder: str, texts: Sequence[str], source: object) -> bool:
    return remembered("language", (encoder, source), lambda: needs_multilingual(encoder, texts))


def _switch(classifier: Classifier, preset: str) -> None:
    news = f"Switched to the {preset} encoder."
    with showing_errors(), changing(classifier, news, action=f"The switch to the {preset} encoder"):
        confirm(warnings_for_encoder(classifier.trained_model), preset)
        download(preset)
        with progress_bar("Reading the examples again") as progress:
            classifier.use_encoder(preset, progress=progress)
