"""Looking through the classes and their examples, changing them, and exporting them."""

from collections import defaultdict

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Example
from owl_core.tables.writing import to_bytes
from owl_core.ui.components import display, downloads, pickers
from owl_core.ui.components.feedback import changing, confirm, showing_errors
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import canonical, counted
from owl_core.workspace import consequences

_FIELD_WIDTH = 460  # For a name of 60 characters.


def kind_switch(classifier: Classifier) -> None:
    """Show whether a text gets one class or several, with a button that switches between the two."""
    several = classifier.multi_label
    title = "Several classes for a text" if several else "One class for a text"
    with st.popover(title), st.container(width=_FIELD_WIDTH), showing_errors():
        st.caption("An answer to a survey often has several themes. Then each class is judged on its own.")
        if st.button("Give each text one class" if several else "Allow several classes", type="primary"):
            with changing(classifier, "Each text now gets one class." if several else "A text may now have several."):
                classifier.multi_label = not several


def class_list(workspace: Workspace) -> str | None:
    """Show the classes with their sizes, and return the one that is selected."""
    sizes = workspace.classifier.class_sizes
    wanted = _search(workspace, "Find a class", "Part of its name").casefold()
    names = [name for name in sizes if wanted in name.casefold()]
    if not names:
        display.notice("No class has that in its name. Try fewer letters.")
        return None
    found = len(names)
    names = sorted(names, key=len) if wanted and found > pickers.MOST_OPTIONS else names
    names = names[: pickers.MOST_OPTIONS]
    size = st.column_config.ProgressColumn(format="%d", min_value=0, max_value=max(1, *sizes.values()), width=90)
    table = pd.DataFrame(
        {"Class": list(pickers.told_apart(names).values()), "Examples": [sizes[name] for name in names]}
    )
    columns = {"Class": st.column_config.TextColumn(width="medium"), "Examples": size}
    if guesses := workspace.classifier.guess_counts:
        table["Guesses"] = [guesses.get(name, 0) for name in names]
        columns["Class"] = st.column_config.TextColumn(width=140)
        columns["Guesses"] = st.column_config.Column(width=70, help="The examples that nobody has checked yet.")
    key = f"classes-{hash((workspace.identity, *names))}"
    rows = display.ticked_rows(table, key, limit=9, column_config=columns, selection_mode="single-row")
    if not rows:
        cut = f"These are {len(names)} of {found:,} classes: search for the others. " if len(names) < found else ""
        st.caption(f"{cut}Tick a class to see its examples, or to rename, describe, merge or remove it.")
    return names[rows[0]] if rows else None


def class_actions(classifier: Classifier, label: str) -> None:
    others = [name for name in classifier.classes if name != label]
    with st.container(horizontal=True):
        with st.popover("Rename"), st.form(f"rename-{label}", border=False), showing_errors():
            name = st.text_input("New name", label, width=_FIELD_WIDTH).strip()
            if st.form_submit_button("Rename the class", type="primary"):
                confirm([] if name == label else consequences.warnings_for_name(name, others), label)
                with changing(classifier, f"“{label}” is now called “{name}”."):
                    classifier.rename_class(label, name)
        with st.popover("Describe"), st.form(f"describe-{label}", border=False), showing_errors():
            present = classifier.descriptions.get(label, "")
            description = st.text_input("What the class is about", present, width=_FIELD_WIDTH).strip()
            if st.form_submit_button("Save the description", type="primary"):
                with changing(classifier, f"Described “{label}”." if description else "Erased the description."):
                    classifier.describe_class(label, description)
        with st.popover("Merge"), st.container(width=_FIELD_WIDTH), showing_errors():
            into = pickers.one("Merge into", others, f"merge-{label}", placeholder="Choose a class")
            if st.button("Merge the classes", type="primary"):
                with changing(classifier, f"Merged “{label}” into “{into}”."):
                    classifier.merge_classes([label], _chosen(into))
        with showing_errors():
            if st.button("Remove class", key=f"remove-{label}"):
                confirm(consequences.warnings_for_removing_class(classifier, label), label)
                with changing(classifier, f"Removed “{label}”."):
                    classifier.remove_class(label)


def example_list(workspace: Workspace, label: str | None) -> list[Example]:
    """Show the examples of one class or of all, and return those that are selected."""
    wanted = _search(workspace, "Search the examples", "Part of a text")
    if description := workspace.classifier.descriptions.get(label or ""):
        display.notice(description, lead="Description")
    inputs = (workspace.version, label, wanted)
    found = remembered("examples", inputs, lambda: workspace.classifier.examples(label, containing=wanted))
    if not found and not wanted:
        display.notice("There are no examples here yet. Add a few, and OWL will recognise the class more reliably.")
        return []
    if not found:
        display.notice("No example has that in its text. Try fewer words, or another class.")
        return []
    guesses = [example for example in found if not example.checked]
    only_guesses = bool(guesses) and st.toggle(
        f"Show only the {counted(len(guesses), 'example')} that nobody has checked yet",
        key="only-guesses",
        help="These are guesses, from a proposed class or the assistant. They give way to checked examples.",
    )
    found = guesses if only_guesses else found
    shown = found[page := display.page_of(len(found), "examples")]
    names = pickers.told_apart(workspace.classifier.classes)
    table = pd.DataFrame(
        [(each.text, names.get(each.label, each.label)) for each in shown], columns=["Example", "Class"]
    )
    widths = {"Example": 340, "Class": 160}
    if workspace.classifier.multi_label:
        widths = {"Example": 260, "Class": 130, "Also in": 160}
        held = remembered("holders", workspace.version, lambda: _classes_by_text(workspace.classifier))
        table["Also in"] = [" · ".join(sorted(held[canonical(each.text)] - {each.label})) for each in shown]
    if guesses:
        marks = ["✓ Yes" if each.checked else "? Assistant" if each.by_assistant else "? Guess" for each in shown]
        table.insert(0, "Checked", marks)
        widths |= {"Checked": 90, "Example": widths["Example"] - 105}
    columns = {name: st.column_config.Column(width=width) for name, width in widths.items()}
    # A new key clears the selection when the rows change.
    key = f"examples-{hash((inputs, only_guesses))}-{page.start}"
    rows = display.ticked_rows(table, key, limit=9, column_config=columns)
    if not rows:
        st.caption(
            f"{counted(len(found), 'example')}. Tick some to {'confirm, ' if guesses else ''}edit, move or remove them."
        )
    return [shown[row] for row in rows]


def example_actions(classifier: Classifier, examples: list[Example]) -> None:
    ids, these = [example.id for example in examples], counted(len(examples), "example")
    with st.container(horizontal=True):
        if guesses := [example.id for example in examples if not example.checked]:
            count = counted(len(guesses), "example")
            with showing_errors():
                if st.button(f"Confirm {count}", type="primary"):
                    with changing(classifier, f"Confirmed {count}."):
                        classifier.confirm_examples(guesses)
        with st.popover("Edit", disabled=len(ids) > 1), st.form(f"edit-{ids[0]}", border=False), showing_errors():
            text = st.text_area("Text", examples[0].text, width=_FIELD_WIDTH)
            if st.form_submit_button("Save the text", type="primary"):
                confirm(consequences.warnings_for_edit(classifier, examples[0], text), (ids, text))
                with changing(classifier, "Changed the example."):
                    classifier.edit_example(ids[0], text)
        with st.popover("Move"), st.container(width=_FIELD_WIDTH), showing_errors():
            into = pickers.one_or_new("Move to", classifier.classes, "move-to")
            if st.button(f"Move {these}", type="primary"):
                confirm(consequences.warnings_for_name(_chosen(into), classifier.classes), ids)
                moved = counted(sum(example.label != into for example in examples), "example")
                with changing(classifier, f"Moved {moved} to “{into}”."):
                    classifier.move_examples(ids, _chosen(into))
        with showing_errors():
            if st.button(f"Remove {these}"):
                with changing(classifier, f"Removed {these}."):
                    classifier.remove_examples(ids)
    for sentence in consequences.warnings_for_taking_examples(classifier, (example.label for example in examples)):
        display.notice(f"If you move or remove what is ticked, {sentence}", "warning")


def _classes_by_text(classifier: Classifier) -> dict[str, set[str]]:
    found = defaultdict(set)
    for example in classifier.examples():
        found[canonical(example.text)].add(example.label)
    return found


def _search(workspace: Workspace, label: str, hint: str) -> str:
    key = f"{label}-{hash(workspace.identity)}"
    return st.text_input(label, key=key, type="search", placeholder=hint, live=True, persist_state="session")


def _chosen(label: str | None) -> str:
    if label is None:
        raise OwlError("Nothing changed, because no class is chosen. Choose one above.")
    return label


def export_button(workspace: Workspace) -> None:
    classifier = workspace.classifier
    if classifier.classes:
        table = remembered("export", workspace.version, classifier.export)
        downloads.table(
            "Export for Excel",
            lambda: table,
            f"{workspace.name}-examples",
            like=table,
            help="Every class and its examples. Edit it in a spreadsheet, and upload it here or to another workspace.",
        )
        downloads.file(
            "Export the frame",
            lambda: to_bytes(classifier.export_frame(), "xlsx"),
            f"{workspace.name}-frame.xlsx",
            help="An Excel workbook with one row for each class: its name and its description, with no examples.",
        )
