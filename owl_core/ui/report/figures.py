"""The tab of shares: the summary, the last change, and charts whose bars and points lead to their texts."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from owl_core.charts import group_bars, sentiment_lines, share_bars, trend_line
from owl_core.reporting import Breakdown, Report, wording
from owl_core.reporting.tabulating import CHANGE_MARKS, movements, sentiment_table
from owl_core.review.kept_file import KeptFile
from owl_core.tables.columns import distinct, listed
from owl_core.ui.components import display, pickers, why
from owl_core.ui.components.feedback import warn
from owl_core.ui.report import handover, opinions
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.arrays import group_positions
from owl_core.utils.text import counted
from owl_core.utils.types import Ints


def show(workspace: Workspace, files: Sequence[KeptFile], report: Report) -> None:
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

    with st.container():
        opinions.show_sentiments(report)
    with st.container():
        opinions.show_ratings(report)
    with st.container():
        _pairs(report)

    if comparisons := [each for each in report.comparisons if len(each.groups) > 1]:
        st.subheader("Where they differ", anchor=False)
        line = _chosen_line(report)
        display.note(f"{wording.MARKS} Hollow shapes have too few texts to tell much.")
        for number, breakdown in enumerate(comparisons):
            with st.container():
                _breakdown(workspace, files, report, breakdown, line, f"report-groups-{number}")


def list_texts(workspace: Workspace, files: Sequence[KeptFile], rows: Ints, key: str) -> None:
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
        (each.line.name, wording.with_interval(each.before), wording.with_interval(each.now), each.in_words)
        for each in movements(report)
    ]
    table = pd.DataFrame(rows, columns=["Class", "Before", "Now", "Change"])
    st.dataframe(table, hide_index=True, height=display.table_height(len(rows)))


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
        opinions.table(sentiment_table([(group.name, group.sentiment(at)) for group in groups], "Group"))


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
    list_texts(workspace, files, rows, key)
