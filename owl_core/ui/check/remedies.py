"""The findings of a health check, each with its remedy beside it.

A button's key names the examples or classes that it acts on, so a click never lands on another finding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from owl_core.charts import shortened
from owl_core.classifier import Classifier
from owl_core.evaluation.health import ClassHealth, Confusion, MissingLabel, Suspect, WrongLabel
from owl_core.results import Example
from owl_core.review.older_texts import all_but
from owl_core.ui.components import display, pickers
from owl_core.ui.components.feedback import changing, confirm, showing_errors
from owl_core.utils.text import counted, is_blank
from owl_core.workspace import consequences

T = TypeVar("T")

_MIX_UPS_SHOWN = 10
_TEXT_LENGTH = 400


@dataclass(frozen=True)
class Section(Generic[T]):
    """One kind of finding. Calling it shows the first few, and more on request."""

    title: str
    advice: str
    draw: Callable[[Classifier, T], None]
    at_once: int = 3

    def __call__(self, classifier: Classifier, findings: Sequence[T]) -> None:
        if not findings:
            return
        st.subheader(f"{self.title} ({len(findings):,})", anchor=False)
        st.caption(self.advice)
        key = f"shown:{self.title}"
        shown = st.session_state.get(key, self.at_once)
        for finding in findings[:shown]:
            with st.container(border=True, gap="xsmall"), showing_errors():
                self.draw(classifier, finding)
        if len(findings) > shown:
            st.button("Show more", key=f"more-{key}", on_click=st.session_state.update, args=({key: 2 * shown},))


def _confusion(classifier: Classifier, pair: Confusion) -> None:
    display.notice(pair.summary, "warning")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = pair.other(pair.losing), pair.losing
        into = st.selectbox(
            "Merge them under the name",
            names,
            format_func=pickers.told_apart(names).__getitem__,
            key=f"name-{pair.labels}",
        )
        if st.button("Merge", icon=":material/merge:", key=f"merge-{pair.labels}"):
            with changing(classifier, f"Merged “{pair.other(into)}” into “{into}”."):
                classifier.merge_classes(pair.labels, into)
    if not pair.examples:
        return
    with st.expander("Or sort out the examples", key=f"mix-ups-{pair.labels}"):
        for example in pair.examples[:_MIX_UPS_SHOWN]:
            other = pair.other(example.label)
            _doubtful(classifier, example, other, f"In “{example.label}”, but closer to “{other}”.", key="mixed")


def _suspect(classifier: Classifier, found: Suspect) -> None:
    _doubtful(classifier, found.example, found.claimed_by, found.summary, key="suspect")


def _wrong_label(classifier: Classifier, found: WrongLabel) -> None:
    example = found.example
    _text_with_note(example.text, found.summary)
    if st.button("Take this label off", key=f"take-off-{example.id}"):
        with changing(classifier, f"The text no longer has “{example.label}”."):
            classifier.remove_examples([example.id])


def _missing_label(classifier: Classifier, found: MissingLabel) -> None:
    _text_with_note(found.text, found.summary)
    if st.button("Add this label", key=f"add-label-{hash((found.text, found.label))}"):
        with changing(classifier, f"The text now has “{found.label}” too."):
            classifier.add(
                [found.text], [found.label], unchecked=all_but([found.label], classifier.classes), by_hand=True
            )


def _text_with_note(text: str, note: str) -> None:
    with st.container(gap=None):
        st.text(shortened(text, _TEXT_LENGTH))
        display.note(note)


def _duplicate(classifier: Classifier, copies: tuple[Example, ...]) -> None:
    st.text(shortened(copies[0].text, _TEXT_LENGTH))
    for copy in copies:
        others = [other for other in copies if other != copy]
        with st.container(horizontal=True, vertical_alignment="center"):
            emptied = consequences.warnings_for_taking_examples(classifier, (other.label for other in others))
            if st.button("Keep this copy", key=f"keep-{copy.id}"):
                with changing(classifier, f"The text is now only in “{copy.label}”."):
                    classifier.remove_examples([other.id for other in others])
            display.note(" ".join([f"In “{copy.label}”.", *emptied]))


def _thin_class(classifier: Classifier, thin: ClassHealth) -> None:
    display.notice(thin.summary, "warning")
    with st.form(f"more-examples-{thin.examples}-{thin.label}", border=False):
        typed = st.text_area("More examples, one a line", height=68)
        if not st.form_submit_button("Add examples", icon=":material/add:"):
            return
    if texts := [line for line in typed.splitlines() if not is_blank(line)]:
        labels = [thin.label] * len(texts)
        confirm(consequences.warnings_for_addition(classifier.preview(texts, labels)), texts)
        with changing(classifier) as report:
            added = classifier.add(texts, labels, unchecked=all_but(labels, classifier.classes), by_hand=True).total
            report.news = f"Added {counted(added, 'new example')} to “{thin.label}”."
    display.notice("Write at least one example first.", "warning")


def _doubtful(classifier: Classifier, example: Example, other: str, doubt: str, key: str) -> None:
    _text_with_note(
        example.text, " ".join([doubt, *consequences.warnings_for_taking_examples(classifier, [example.label])])
    )
    with st.container(horizontal=True):
        if st.button("Move there", key=f"move-{key}-{example.id}-{other}"):
            with changing(classifier, f"Moved the example to “{other}”."):
                classifier.move_examples([example.id], other)
        if st.button("Remove", key=f"remove-{key}-{example.id}"):
            with changing(classifier, f"Removed the example from “{example.label}”."):
                classifier.remove_examples([example.id])


duplicates = Section("Conflicting duplicates", "The same text is in several classes. Keep one copy.", _duplicate)
suspects = Section("Looks mislabelled", "If an example is right where it is, leave it, and add more like it.", _suspect)
wrong_labels = Section(
    "Labels that look wrong", "If a label is right, leave it, and add more texts like it.", _wrong_label
)
missing_labels = Section(
    "Labels that look missing", "These texts were checked for the class, and lack it.", _missing_label
)
confusions = Section(
    "Confused pairs", "Merge two classes only if they mean the same. Otherwise sort out their examples.", _confusion, 5
)
thin_classes = Section("Needs more examples", "Ten varied examples work much better than a few alike.", _thin_class)
