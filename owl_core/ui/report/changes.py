"""The tab that compares two points of the history, or two workspaces, on kept files."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from owl_core.results import Change
from owl_core.review.comparison import REJECTED, Comparison
from owl_core.review.kept_file import KeptFile
from owl_core.tables.labels import NO_CLASS, names_in
from owl_core.ui.components import display, downloads, undo
from owl_core.ui.components.feedback import progress_bar
from owl_core.ui.shell import access
from owl_core.ui.shell.workspace import Workspace, offered, opened

_MANY_ROWS = 20_000
_COUNT_WIDTH = 70  # pixels
_EFFECTS = {"Got better": "better", "Got worse": "worse"}


@dataclass(frozen=True, slots=True)
class _Point:
    workspace: Workspace
    revision: int


def show(workspace: Workspace, files: list[KeptFile]) -> None:
    ways = {"One change": _one_change, "Two points in the history": _two_points, "Another workspace": _two_workspaces}
    way = st.segmented_control("Look at", list(ways), default="One change", required=True, key="compared-way")
    if not files or (points := ways[way](workspace)) is None:
        return
    before, after = points

    def compare() -> Comparison:
        earlier, later = (point.workspace.classifier.frozen(point.revision) for point in (before, after))
        with progress_bar("Answering each row before and after") as progress:
            return Comparison.joined({file.name: later.compare(earlier, file, progress=progress) for file in files})

    inputs = (points, workspace.version, [(file.id, file.decisions) for file in files])
    slow = workspace.is_large or sum(map(len, files)) > _MANY_ROWS
    if (found := display.on_request("comparison", inputs, compare, button="Compare", slow=slow)) is None:
        return
    display.notice(found.summary, "warning" if found.worse > found.better else "info")
    start, end = (f"“{point.workspace.name}” at revision {point.revision}" for point in points)
    display.note(f"From {start} to {end}.")
    if not found.moved.empty:
        _moves(found, f"{workspace.name}-revision-{before.revision}-to-{after.revision}")


def _one_change(workspace: Workspace) -> tuple[_Point, _Point] | None:
    if not (changes := _changes(workspace)):
        return None
    last = st.selectbox("Change", list(changes), format_func=lambda id: f"{id}: {undo.run_in_words(changes[id])}")
    return _Point(workspace, changes[last][-1].id - 1), _Point(workspace, last)


def _two_points(workspace: Workspace) -> tuple[_Point, _Point] | None:
    if not (changes := _changes(workspace)):
        return None
    points = {id: f"{id}: after “{undo.run_in_words(run)}”" for id, run in changes.items()}
    start = changes[min(changes)][-1].id - 1
    points[start] = f"{start}: the start of the history"
    left, right = st.columns(2)
    before = left.selectbox("Before", list(points), 1, points.__getitem__)
    after = right.selectbox("After", list(points), 0, points.__getitem__)
    return _Point(workspace, before), _Point(workspace, after)


def _two_workspaces(workspace: Workspace) -> tuple[_Point, _Point] | None:
    paths = [] if access.demo_only() else offered().values()
    if not (others := {path.name: path for path in paths if path and path != workspace.path}):
        display.notice("There is no other workspace to compare with. Start one in the sidebar.")
        return None
    if (name := st.selectbox("Before", list(others), None, placeholder="Choose a workspace")) is None:
        return None
    other = opened(others[name])
    return _Point(other, other.classifier.revision), _Point(workspace, workspace.classifier.revision)


def _changes(workspace: Workspace) -> dict[int, list[Change]]:
    """Return the entries of the history, newest first, each by the revision that it ends with."""
    if not (changes := {run[0].id: run for run in undo.runs(workspace.classifier.history)}):
        display.notice("The history is empty. Change a class or a setting, and come back to see what that did.")
    return changes


def _moves(found: Comparison, stem: str) -> None:
    st.subheader("Moves", anchor=False)
    st.caption("Click one to see only its texts.")
    chosen = (_choose_class if found.multi_label else _choose_move)(found)
    rows = found.moved if chosen is None else found.moved.loc[list(chosen)]
    downloads.table("Download the rows that moved", lambda: found.moved, stem, like=found.moved)
    st.subheader("Texts", anchor=False)
    if (found.better or found.worse) and (effect := st.segmented_control("Checked rows", list(_EFFECTS))):
        rows = rows[rows["effect"] == _EFFECTS[effect]]
    display.reading_table(_in_words(rows, found.multi_label), "moved")


def _choose_move(found: Comparison) -> Sequence[int] | None:
    """List the moves from one class to another, and return the rows of the one that was clicked."""
    moves = found.moves
    listed = [(len(move.rows), move.before or REJECTED, move.after or REJECTED) for move in moves]
    cell = _clicked(pd.DataFrame(listed, columns=["Rows", "Before", "After"]), found)
    return moves[cell[0]].rows if cell else None


def _choose_class(found: Comparison) -> Sequence[int] | None:
    """List how many rows gained and lost each class, and return the rows behind the cell that was clicked."""
    changes = found.class_changes
    listed = [(len(each.gained), len(each.lost), each.label) for each in changes]
    if not (cell := _clicked(pd.DataFrame(listed, columns=["Gained", "Lost", "Class"]), found)):
        return None
    gained, lost = changes[cell[0]].gained, changes[cell[0]].lost
    return {"Gained": gained, "Lost": lost}.get(cell[1], gained + lost)


def _clicked(table: pd.DataFrame, found: Comparison) -> tuple[int, str] | None:
    """Show a table of counts and class names, and return the row and the column of the selected cell."""
    counts = table.select_dtypes("number").columns
    narrow = st.column_config.Column(width=_COUNT_WIDTH, pinned=True)
    wide = st.column_config.Column(width="medium")  # These share the rest of the width.
    cells = st.dataframe(
        table,
        key=f"moves-{hash(found)}",
        column_config={name: narrow if name in counts else wide for name in table.columns},
        hide_index=True,
        height=display.table_height(len(table), limit=6),
        on_select="rerun",
        selection_mode="single-cell",
    ).selection.cells
    return cells[0] if cells else None


def _in_words(rows: pd.DataFrame, multi_label: bool) -> pd.DataFrame:
    def listed(cell: str) -> str:
        return "\n".join(f"• {name}" for name in names_in(cell)) if multi_label else cell

    def classes(column: str, empty: str) -> "pd.Series[str]":
        return rows[column].map(listed, na_action="ignore").astype("str").fillna(empty)

    shown = {"Text": rows["text"], "Before": classes("before", REJECTED), "After": classes("after", REJECTED)}
    if rows["checked"].any():
        shown["Checked as"] = classes("should_be", NO_CLASS).where(rows["checked"], "")
    return pd.DataFrame(shown | {"Row": rows["owl_row"].astype(str) + " of " + rows["file"]})
