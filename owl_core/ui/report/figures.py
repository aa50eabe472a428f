"""The tabs that show a report: its figures, whose bars and points lead to their texts, and its new subjects."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from owl_core.accepting_proposals import accept, warnings_for_new_class
from owl_core.charts import effect_points, group_bars, sentiment_lines, share_bars, trend_line
from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.reporting import Breakdown, Report, Subject, wording
from owl_core.reporting.tabulating import CHANGE_MARKS, Table, effects_table, means_table, movements, sentiment_table
from owl_core.review.kept_file import KeptFile
from owl_core.tables.columns import distinct, listed
from owl_core.ui.components import display, pickers, undo, why
from owl_core.ui.components.feedback import changing, confirm, showing_errors, warn
from owl_core.ui.report import handover
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.arrays import group_positions
from owl_core.utils.text import counted, is_blank
from owl_core.utils.types import Ints


def show_shares(workspace: Workspace, files: Sequence[KeptFile], report: Report) -> None:
    display.note(wording.scope(report))
    display.bullets(wording.sentences(report))
    with st.container():
        warn(report.notes)
    handover.show(workspace, report)
    with st.container():
        _change(report)

    st.subheader("All texts", anchor=False)
    display.note("Estimates, with 95% intervals. Click a bar or a point to read its texts.")
    chart = st.container()
    display.note(wording.why_counts_differ(report))
    figure = share_bars(report.lines, filled=handover.coded_file(files, report))
    with chart:
        at = _clicked(
            figure, "Share of each class", [(line.label, line.is_parent) for line in report.lines], "report-all"
        )
        if at is not None:
            _texts(workspace, files, report.lines[at].rows, f"“{report.lines[at].name}”", "report-all")

    for section in _sentiments, _ratings, _pairs:
        with st.container():  # A section may be empty, and those after it must keep their places.
            section(report)

    if comparisons := [each for each in report.comparisons if len(each.groups) > 1]:
        st.subheader("Where they differ", anchor=False)
        line = _chosen_line(report)
        display.note(f"{wording.MARKS} Hollow shapes have too few texts to tell much.")
        for number, breakdown in enumerate(comparisons):
            with st.container():
                _breakdown(workspace, files, report, breakdown, line, f"report-groups-{number}")


def _list_texts(workspace: Workspace, files: Sequence[KeptFile], rows: Ints, key: str) -> None:
    """List a report's rows, in a table for each file, so that a correction reaches its row."""
    rows, starts = rows[display.page_of(len(rows), key)], np.cumsum([0, *map(len, files)])
    for number, at in group_positions(np.searchsorted(starts, rows, side="right") - 1).items():
        file, positions = files[number], (rows[at] - starts[number]).tolist()
        table = pd.DataFrame({"Text": file.texts(positions)}, positions)
        shown = table.assign(File=file.name) if len(files) > 1 else table
        why.table(workspace, shown, f"{key}-{file.id}", height=display.table_height(len(table), 6), file=file)


def _change(report: Report) -> None:
    if report.change is None:
        return
    st.subheader("This period against the last", anchor=False)
    display.note(f"{wording.change_title(report.change)}. {CHANGE_MARKS}")
    rows = [
        [each.line.name, wording.with_interval(each.before), wording.with_interval(each.now), each.in_words]
        for each in movements(report)
    ]
    _table(Table(["Class", "Before", "Now", "Change"], rows))


def _pairs(report: Report) -> None:
    if not report.pairs:
        return
    st.subheader("Classes that come together", anchor=False)
    rows = [(*pair.labels, wording.with_interval(pair.share), wording.against_chance(pair)) for pair in report.pairs]
    st.dataframe(pd.DataFrame(rows, columns=["Class", "Together with", "Texts with both", "That is"]), hide_index=True)


def _chosen_line(report: Report) -> int:
    """Let the user choose the class to chart, and say in which classes a group stands out."""
    groups = [group for breakdown in report.comparisons for group in breakdown.groups]
    names = distinct(f"{line.name}, in all" if line.is_parent else line.name for line in report.lines)
    marked = [name for at, name in enumerate(names) if any(group.marks[at] for group in groups)]
    chosen = pickers.one("Class", names, f"report-class-{hash(frozenset(names))}", (marked or names)[0])
    display.note(f"Something stands out in {listed(marked)}." if marked else "Nothing stands out in any class.")
    return names.index(chosen or names[0])


def _breakdown(
    workspace: Workspace, files: Sequence[KeptFile], report: Report, breakdown: Breakdown, at: int, key: str
) -> None:
    line, groups = report.lines[at], breakdown.groups
    display.line(f"By {breakdown.by}", f"{wording.percent(line.share.estimate)} overall")
    figure = (trend_line if breakdown.over_time else group_bars)(breakdown, at)
    description = "Share in each period" if breakdown.over_time else "Share in each group"
    if (clicked := _clicked(figure, description, [group.name for group in groups], key)) is not None:
        rows = line.rows[np.isin(line.rows, groups[clicked].rows)]
        _texts(workspace, files, rows, f"“{line.name}”, {groups[clicked].name}", key)
    if breakdown.over_time and any(group.sentiment(at) for group in groups):
        display.line(f"Praise and criticism by {breakdown.by}", "of the texts that have the class")
        display.chart(sentiment_lines(breakdown, at), "Praise and criticism in each period")
    elif any(group.sentiment(at) for group in groups):
        _table(sentiment_table([(group.name, group.sentiment(at)) for group in groups], "Group"))


def _clicked(figure: go.Figure, description: str, names: Sequence[Hashable], key: str) -> int | None:
    """Show a chart, and return the position of the name that was clicked last, if it is still there.

    Streamlit forgets a selection when the figure changes, as it does after each correction, so the name is kept here.
    """
    chart, clicked = f"{key}-chart", f"{key}-clicked"

    def note_the_click() -> None:
        points = st.session_state[chart]["selection"]["points"]
        st.session_state[clicked] = next((names[int(point["customdata"])] for point in points), None)

    config = {"displayModeBar": False}
    st.plotly_chart(
        figure, config=config, key=chart, alt=description, on_select=note_the_click, selection_mode="points"
    )
    return names.index(name) if (name := st.session_state.get(clicked)) in names else None


def _texts(workspace: Workspace, files: Sequence[KeptFile], rows: Ints, subject: str, key: str) -> None:
    if not len(rows):
        display.note(f"{subject}: most likely no text.")
        return
    display.note(f"{subject}: most likely {counted(len(rows), 'text')}, surest first.")
    _list_texts(workspace, files, rows, key)


def _sentiments(report: Report) -> None:
    if not report.has_sentiments:
        return
    st.subheader("Praise and criticism", anchor=False)
    display.note(wording.sentiment_caption(report))
    splits = [line.sentiment for line in report.lines if line.sentiment]
    quotes = {
        "A quote of praise": ["".join(split.praise[:1]) for split in splits],
        "A quote of criticism": ["".join(split.criticism[:1]) for split in splits],
    }
    _table(sentiment_table((line.name, line.sentiment) for line in report.lines), quotes)


def _ratings(report: Report) -> None:
    if (ratings := report.ratings) is None:
        return
    st.subheader("What goes with the rating", anchor=False)
    display.note(wording.effects_caption(report, ratings))
    if ratings.effects:
        display.chart(effect_points(ratings.effects), "Effect against how common it is")
        _table(effects_table(ratings))
    st.subheader("How each class is rated", anchor=False)
    display.note(wording.means_caption(ratings))
    _table(means_table(report, ratings))


def _table(shown: Table, more: dict[str, list[str]] | None = None) -> None:
    cells = pd.DataFrame(shown.rows, columns=shown.header).assign(**more or {}).rename(columns={"Subject": "Class"})
    st.dataframe(cells, hide_index=True, height=display.table_height(len(cells)))


def show_news(workspace: Workspace, files: Sequence[KeptFile], report: Report) -> None:
    if report.latest is None:
        display.notice("To see what is new, choose two files or more, or a column with dates in several periods.")
        return
    display.notice(wording.news(report), "warning" if report.subjects else "done")
    for subject in report.subjects:
        key = f"subject-{hash((subject.name, subject.examples))}"
        with st.container(border=True), showing_errors():
            typical = [(text, "") for text in subject.typical]
            display.cards([display.Card((subject.name, counted(subject.count, "text")), typical)])
            with st.expander("All its texts"):
                _list_texts(workspace, files, subject.rows, key)
            if subject.same_as is None:
                _offer(workspace.classifier, subject, key)
            else:
                display.note(f"It is the class “{subject.same_as}” now.")
    if any(subject.same_as for subject in report.subjects):
        undo.last_change(workspace.classifier)


def _offer(classifier: Classifier, subject: Subject, key: str) -> None:
    examples = counted(len(subject.examples), "example")
    with st.form(key, border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the class", subject.name, key=f"{key}-name").strip()
            pressed = st.form_submit_button("Make it a class", type="primary")
        display.note(f"It starts with its most typical texts, as {examples}. They are guesses until you check them.")
    if not pressed:
        return
    if is_blank(name):
        raise OwlError("Give the new class a name.")
    confirm(warnings_for_new_class(classifier, name, len(subject.examples)), key)
    with changing(classifier, action="Adding the class") as change:
        added = accept(classifier, [(name, subject.examples)])
        change.news = f"Added {counted(added.total, 'example')} to “{name}”."
