"""Praise and criticism on the pages: the workspace's switch, the wait for a file's sentiments, and a text's own."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import POLARITIES, Polarity, Sentiment, lacks_sentiment, no_sentiment_in_words
from owl_core.review.sentiments import FileClauses, HasSentiments
from owl_core.sentiment import DOWNLOAD_SIZE, is_downloaded, load_network
from owl_core.ui.components import display
from owl_core.ui.components.feedback import changing, progress_bar, redraw, showing_errors, warn
from owl_core.ui.shell import access
from owl_core.utils.text import shortened
from owl_core.utils.types import Progress

TITLES: dict[Polarity, str] = {
    "positive": "▲ Positive",
    "negative": "▼ Negative",
    "mixed": "◆ Mixed",
    "neutral": "● Neutral",
}

_ASKED = "sentiment-asked"
_PURPOSE = "Each class of a text is then positive, negative, mixed or neutral."
_POLL_SECONDS = 1
_PHRASE_LENGTH = 300


def switch(classifier: Classifier) -> None:
    """Show the workspace's one switch. A visitor of the public demo can use it only if that takes no download."""
    key, lacks_model = f"sentiment-{hash(classifier)}", not is_downloaded()
    is_locked = lacks_model and access.demo_only()
    with st.container(gap="xxsmall"):
        above = st.container(gap="xxsmall")
        # A click is acted on once, so that a download that fails isn't tried again each time the page is drawn.
        if (wanted := st.session_state.pop(_ASKED, {}).get(key)) is not None:
            news = f"Sentiment is switched {'on' if wanted else 'off'}."
            with showing_errors(), changing(classifier, news, action="Switching sentiment"), _downloading() as progress:
                classifier.use_sentiment(wanted, progress=progress)
    st.session_state[key] = classifier.sentiment
    with above:
        st.toggle(
            "Tell praise from criticism",
            key=key,
            disabled=is_locked,
            on_change=lambda: st.session_state.update({_ASKED: {key: st.session_state[key]}}),
        )
        if is_locked:
            display.note(access.not_in_demo("Downloading the sentiment model"))
        elif not classifier.sentiment:
            display.note(f"{_PURPOSE} This downloads a model of {DOWNLOAD_SIZE}, once." if lacks_model else _PURPOSE)


def has_model(key: str) -> bool:
    """Tell whether the model is on this machine, and offer it if not. The switch may have been set on another one."""
    if is_downloaded():
        return True
    display.notice("This workspace has sentiment switched on, but its model is not on this machine yet.", "warning")
    if st.button(f"Download the sentiment model ({DOWNLOAD_SIZE})", key=f"sentiment-model-{key}"):
        with showing_errors(), _downloading() as progress:
            load_network(progress)
            redraw()
    return False


def is_ready(file: HasSentiments) -> bool:
    """Tell whether the switch is on, and a file's sentiments can be shown without a wait."""
    return file.store.snapshot().settings.sentiment and is_downloaded() and file.clauses.is_ready


def start(file: HasSentiments) -> None:
    """If the switch is on, begin to read a file in the background, for the pages that will show its sentiments."""
    if file.store.snapshot().settings.sentiment and is_downloaded():
        file.clauses.start()


def ready(file: HasSentiments) -> bool:
    """Return `is_ready`. If the sentiments are still to come, show their progress and then draw the page again."""
    if not (found := is_ready(file)):
        wait_for(file)
    return found


def wait_for(file: HasSentiments, *, rerun: bool = True) -> None:
    """If the switch is on, read a file in the background and show how far that is. `rerun` redraws the page after."""
    if not (file.store.snapshot().settings.sentiment and has_model(f"{hash(file)}")):
        return
    clauses = file.clauses
    if clauses.problem and not clauses.is_ready:
        display.notice(f"The sentiments couldn't be worked out. {clauses.problem}", "error")
        if st.button("Try again", key=f"sentiment-again-{hash(file)}"):
            with showing_errors(), progress_bar("Telling praise from criticism") as progress:
                clauses.compute(progress)
                redraw()
        return
    clauses.start()
    _watch(clauses, rerun)


def of_a_text(
    sentiments: Mapping[str, Sentiment], key: str, save: Callable[[str, Polarity | None], None] | None
) -> None:
    """Show what a text says of each class, with the phrase. With `save`, a click corrects or confirms a polarity."""

    def choose(label: str, control: str) -> None:
        if save:
            save(label, st.session_state[control])

    st.subheader(
        "Praise or criticism",
        anchor=False,
        help="Click a sentiment to correct or confirm it, and OWL learns from that. A second click takes it back.",
    )
    for label, each in sentiments.items():
        if each.polarity is None:
            continue
        with st.container(gap="xxsmall"):
            sureness = "checked" if each.checked else f"{each.probability:.0%}"
            phrase = f": “{shortened(each.phrase, _PHRASE_LENGTH)}”" if each.phrase else ""
            display.notice(label + phrase, each.polarity, lead=f"{TITLES[each.polarity]} ({sureness})")
            if save:
                st.session_state[control := f"{key}-{hash(label)}"] = each.polarity if each.checked else None
                picker("Its sentiment", control, on_change=partial(choose, label, control))
    if lacks_sentiment(sentiments):
        warn([no_sentiment_in_words(1)])


def picker(label: str, key: str, **options: Any) -> None:
    st.segmented_control(
        label, POLARITIES, format_func=TITLES.__getitem__, key=key, label_visibility="collapsed", **options
    )


@contextmanager
def _downloading() -> Iterator[Progress]:
    if not is_downloaded():
        access.refuse_in_demo("Downloading the sentiment model")
    with progress_bar("Downloading the sentiment model, this once only") as progress:
        yield progress


@st.fragment(run_every=_POLL_SECONDS)
def _watch(clauses: FileClauses, rerun: bool) -> None:
    with suppress(OwlError):  # The file may have been deleted meanwhile.
        if not (clauses.is_ready or clauses.problem):
            done, total = clauses.progress
            st.progress(done / total, f"Telling praise from criticism: {done / total:.0%}. You can go on meanwhile.")
            return
    if rerun:
        redraw()
