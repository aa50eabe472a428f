"""The Class health tab: each class's recall, and each finding with its remedy beside it.

A button's key names the examples or classes that it acts on, so a click never lands on another finding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd
import streamlit as st

from owl_core.charts import recall_bars
from owl_core.classifier import Classifier
from owl_core.evaluation.health import ClassHealth, Confusion, Health, MissingLabel, Suspect, WrongLabel
from owl_core.results import Example
from owl_core.review.older_texts import all_but
from owl_core.ui.components import display, pickers, undo
from owl_core.ui.components.feedback import changing, confirm, progress_bar, showing_errors
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted, is_blank, shortened
from owl_core.workspace import consequences

T = TypeVar("T")

BARS = 20
_MIX_UPS_SHOWN = 10
_TEXT_LENGTH = 400


def show(workspace: Workspace) -> None:
    classifier = workspace.classifier
    health = display.on_request(
        "health", workspace.version, lambda: check(classifier), button="Check the classes", slow=workspace.is_large
    )
    if health is None:
        undo.last_change(classifier)
        return
    display.notice(health.summary, "warning" if health.findings or health.unchecked else "done")
    undo.last_change(classifier)
    left, right = st.columns(2, gap="large")
    with left:
        recall(health)
    with right:
        confusions(classifier, health.confusions)
    with left if health.confusions else right:  # Side by side, so that neither kind of finding buries the other.
        findings(classifier, health)


def check(classifier: Classifier) -> Health:
    with progress_bar("Leaving each example out in turn") as progress:
        progress(0, 1)
        return classifier.health(progress=progress)


def recall(health: Health) -> None:
    st.subheader("Recall of each class", anchor=False)
    st.caption("The share of a class's examples that find their way back when each is left out. Weakest first.")
    display.chart(recall_bars(health, BARS), "Recall of each class")
    if len(health.classes) > BARS:
        with st.expander(f"All {len(health.classes):,} classes"):
            rows = [(each.label, each.examples, each.recall) for each in health.classes]
            table = pd.DataFrame(rows, columns=["Class", "Examples", "Recall"]).round(2)  # The column would round down.
            share = st.column_config.NumberColumn(format="percent", step=0.01)
            display.paged_table(table, "recall", column_config={"Recall": share})


def findings(classifier: Classifier, health: Health) -> None:
    if not health.findings and health.unchecked:
        st.subheader("Nothing found in the sample", anchor=False)
        st.write(f"A wrong label may still be among the {health.unchecked:,} examples that were not checked.")
    elif not health.findings:
        st.subheader("Nothing to mend", anchor=False)
        fault = "seems to lack a label" if classifier.multi_label else "sits in two classes"
        st.write(
            f"No example looks mislabelled or {fault}, no two classes are often confused, and each has "
            "enough examples. Look again after you add some."
        )
        st.caption("Next, measure under *Evaluate* how well unknown texts are rejected.")
    duplicates(classifier, health.duplicates)
    suspects(classifier, health.suspects)
    wrong_labels(classifier, health.wrong_labels)
    missing_labels(classifier, health.missing_labels)
    thin_classes(classifier, health.needing_examples)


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
