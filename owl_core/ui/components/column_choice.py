"""Pickers for the columns of texts and classes. If OWL can't detect a column, its picker starts empty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import streamlit as st

from owl_core.classifier import Classifier, store_of
from owl_core.tables.choosing import Choice, UnclearColumnError, choose_label, choose_texts
from owl_core.tables.columns import result_columns
from owl_core.tables.labels import SeveralClassesError
from owl_core.ui.components import display
from owl_core.ui.components.feedback import showing_errors, warn
from owl_core.ui.components.uploads import Opened
from owl_core.ui.shell.state import remembered

T = TypeVar("T")
E = TypeVar("E", bound=Exception)

_QUESTIONS = {"text": "Which column holds the texts?", "label": "Which column holds the classes?"}


@dataclass(frozen=True, slots=True)
class Picked:
    columns: list[str]
    offered: Choice | UnclearColumnError
    """What the picker started with."""

    @property
    def changed(self) -> list[str]:
        """The columns, unless they are those that the picker started with."""
        return [] if self.columns == _columns(self.offered) else self.columns

    def explain(self) -> None:
        """Ask the open question with a sample of each candidate, or say that the answer was remembered."""
        if isinstance(self.offered, Choice):
            if not self.columns:
                display.notice(f"{_QUESTIONS[self.offered.role]} Choose above.")
            for note in self.offered.notes if self.columns == self.offered.columns else ():
                display.note(note)
        elif not self.columns:
            display.notice(f"{_QUESTIONS[self.offered.role]} Choose above. It could be one of these:")
            display.cards(display.Card((name, ""), [(sample, "")]) for name, sample in self.offered.candidates.items())


def texts(file: Opened, classifier: Classifier | None, slot: str, *, labelled: bool = False) -> Picked:
    """Ask which columns hold the texts, starting from those that the workspace remembers or that OWL detects."""
    store = store_of(classifier) if classifier else None
    detect = partial(choose_texts, file.table, (), store, labelled=labelled)
    offered = _attempt(f"{slot}-texts", file.id, detect, UnclearColumnError)
    columns = st.multiselect(
        "Column of texts",
        list(file.table.columns),
        _columns(offered),
        key=f"text-columns-{file.id}",
        help="Choose several, such as a subject and a body, and they are joined in that order.",
        persist_state="session",
    )
    return Picked(columns, offered)


def label(
    file: Opened,
    text_columns: list[str],
    classifier: Classifier | None,
    slot: str,
    answering: Sequence[str] | None = None,
) -> Picked:
    """Ask which column holds the classes. `answering` is as in `choose_label`."""
    table, store = file.table, store_of(classifier) if classifier else None
    detect = partial(choose_label, table, None, text_columns, store, answering)
    offered = _attempt(f"{slot}-label", (file.id, text_columns), detect, UnclearColumnError)
    hidden = [name for name in result_columns(table) if not name.startswith("prediction")]
    options = [name for name in table.columns if name not in hidden or name in _columns(offered)]
    index = next(map(options.index, _columns(offered)), None)
    column = st.selectbox(
        "Column of classes", options, index, key=f"label-column-{file.id}-{index}", persist_state="session"
    )
    return Picked([] if column is None else [column], offered)


def asking_about_several(key: str, slot: str, inputs: object, read: Callable[[bool], T]) -> T | None:
    """Return the result of `read`. If it finds cells that seem to list several classes, ask the user first.

    `read` is passed whether the user has said that each cell is one class. Return None until the file can be read.
    """
    with showing_errors():  # The caller goes on, to show what is in the file.
        found = _attempt(slot, inputs, lambda: read(False), SeveralClassesError)
        if not isinstance(found, SeveralClassesError):
            return found
        warn([found.message])
        if st.checkbox("Each cell is one class", key=f"single-{key}", persist_state="session"):
            return remembered(f"{slot}-single", inputs, lambda: read(True))
    return None


def _attempt(slot: str, inputs: object, compute: Callable[[], T], question: type[E]) -> T | E:
    """Return the cached result of `compute`, or the error of type `question` that it raised for the user to answer."""

    def attempt() -> T | E:
        try:
            return compute()
        except question as error:
            return error

    return remembered(slot, inputs, attempt)


def _columns(offered: Choice | UnclearColumnError) -> list[str]:
    return offered.columns if isinstance(offered, Choice) else []
