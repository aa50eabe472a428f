"""The Review page's tab of proposed classes, where the analyst edits them and accepts several at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import streamlit as st

from owl_core.accepting_proposals import Draft, Group
from owl_core.errors import OwlError
from owl_core.ui.components import display, kept, pickers
from owl_core.ui.components.feedback import changing, confirm, finish, progress_bar, showing_errors
from owl_core.ui.review import assistance, inbox
from owl_core.ui.review.group import preview, tick, unticked_news
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted, shortened

_ButtonKind = Literal["primary", "secondary", "tertiary"]
_TEXT_LENGTH = 200
_AFRESH, _ALL_TEXTS, _OPEN, _CLICK = "proposals-afresh", "proposals-store-all", "open-proposal", "proposals-click"


@dataclass(slots=True)
class _Click:
    """A button's action. It runs at the end of the page, when every name that came with the click has been read."""

    key: str
    action: Callable[[], None]
    about: Sequence[str]
    """The ids of the groups that it was meant for."""
    is_late: bool = False


def show(workspace: Workspace, go_on: Callable[[], None]) -> None:
    """Draw the tab. `go_on` is a callback that switches to the tab for checking rows."""
    is_arrival = _AFRESH not in st.session_state  # A widget's key lasts only while it is drawn.
    click: _Click | None = st.session_state.get(_CLICK)
    is_late = click is not None and (click.is_late or is_arrival)
    if click:
        click.is_late = True
    draft = inbox.draft(workspace, follow=is_arrival)
    groups = draft.groups
    with st.container(key="proposals"):
        _overview(workspace, draft, go_on)
        toolbar, messages = st.container(), st.container()
        with st.container(gap="xsmall"):
            places = {f"{group.id}-accept": _row(workspace, draft, group) for group in groups}
    with toolbar:
        if groups:
            _toolbar(workspace, draft, groups)
        for group in draft.non_answers:
            these = counted(len(draft.examples(group)), "non-answer")
            unless = "unless you drop that last group or make it a class"
            display.note(f"Accepting any class also sets {these} apart as no class, {unless}.")
        if draft.is_behind(inbox.current(workspace)):
            display.note("More texts have been rejected since these groups were made. “Propose afresh” includes them.")
        for file in workspace.classifier.files.values():
            kept.freshness(file, rerun=not groups)
    if click:
        with places.get(click.key, messages), showing_errors():
            del st.session_state[_CLICK]
            if is_late:
                raise OwlError("Your last action was stopped by another click. Nothing was done: start it again.")
            if not {group.id for group in groups}.issuperset(click.about):
                raise OwlError("Nothing was done, since the workspace has changed, and so have the groups. Try again.")
            click.action()


def _overview(workspace: Workspace, draft: Draft, go_on: Callable[[], None]) -> None:
    classifier, total, grouped = workspace.classifier, draft.inbox.total, len(draft.inbox.texts)
    with st.container(horizontal=True, vertical_alignment="center"):
        if draft.has_settled_some and classifier.classes and classifier.files:
            display.notice("Your classes now sort the rest of the file. Next, check the rows that teach them most.")
            st.button("Review one at a time", type="primary", icon=":material/arrow_forward:", on_click=go_on)
        elif not total:
            inbox.say_it_is_empty(workspace)
        elif draft.groups:
            among = f"{counted(total, 'different text')} with no class"
            among = f"a sample of {grouped:,} of {among}" if grouped < total else among
            display.notice(f"{counted(len(draft.groups), 'group')} among {among}. Tick those that make good classes.")
        else:
            display.notice("There are no groups to decide. The texts that are in none are under “Other texts”.")
        if total or classifier.files:
            why = "Drops your edits, and groups the texts that are rejected now."
            st.button("Propose afresh", _AFRESH, help=why, on_click=inbox.forget_draft, args=(workspace,))
        if total and not draft.groups and not draft.has_settled_some:
            _button("More groups", partial(_regroup, draft, more=True), "more")


def _toolbar(workspace: Workspace, draft: Draft, groups: list[Group]) -> None:
    classes = [group for group in groups if not group.is_no_class]
    shown = [group.id for group in groups if group.chosen]
    is_all = all(group.chosen for group in classes)

    def chosen() -> list[Group]:
        return [group for group in classes if group.chosen]

    def tick_all() -> None:
        st.session_state.update({f"{group.id}-chosen": not is_all for group in classes})

    def store_all() -> None:
        draft.core_only = not st.session_state[_ALL_TEXTS]

    with st.container(horizontal=True, vertical_alignment="center"):
        _button("Accept the ticked", lambda: _accept(draft, chosen()), "accept", shown, "primary")
        _button("Merge the ticked", lambda: _merge(draft, chosen()), "merge", shown)
        st.button("Untick all" if is_all else "Tick all", "tick-all", on_click=tick_all)
        assistance.offer_names(workspace, draft)
        st.space("stretch")
        _button("Fewer groups", partial(_regroup, draft, more=False), "fewer")
        _button("More groups", partial(_regroup, draft, more=True), "more")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.session_state[_ALL_TEXTS] = not draft.core_only
        st.toggle("Store every text", key=_ALL_TEXTS, on_change=store_all)
        display.note(
            "Only a group's most typical texts become examples, and the rest are classified. Choose under “Details”."
            if draft.core_only
            else "Every text becomes an example. Its class is a guess until somebody checks it."
        )


def _row(workspace: Workspace, draft: Draft, group: Group) -> display.Container:
    """Draw one group's row, and return the container for messages about that group."""
    key, members = group.id, draft.members(group)
    is_open = st.session_state.get(_OPEN) == key
    with st.container(key=f"proposal-row-{key}"):
        naming, typical, buttons = st.columns([6, 10, 4], vertical_alignment="center")
        with naming, st.container(gap="xxsmall"):
            _name(draft, group, key)
            size = st.container()
        with typical, st.container(key=f"proposal-typical-{key}", gap=None):
            for text in members[:3]:
                display.note(f"“{shortened(text, _TEXT_LENGTH)}”")
        with buttons, st.container(horizontal=True, horizontal_alignment="right", gap="small"):
            opened = {_OPEN: None if is_open else key}
            title = "Close" if is_open else "Details"
            st.button(title, f"{key}-open", type="tertiary", on_click=st.session_state.update, args=(opened,))
            if group.is_no_class:
                st.button("Make a class", f"{key}-as-class", type="tertiary", on_click=_as_class, args=(group,))
            else:
                _button("Split", partial(_split, draft, group), f"{key}-split", [key], "tertiary")
            _button("Drop", partial(_drop, draft, group), f"{key}-drop", [key], "tertiary")
        if group.named_by_assistant and not group.into:
            _parent_and_definition(group, key)
        messages = st.container()
        if is_open:
            with st.container(border=True), showing_errors():
                _detail(workspace, draft, group, key)
        with size:
            stored = "counter-example" if group.is_no_class else "example"
            display.note(f"{counted(len(members), 'text')} · {counted(len(draft.examples(group)), stored)} to store")
    return messages


def _name(draft: Draft, group: Group, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        if group.is_no_class:
            display.note("Non-answers")
            _button("Confirm as no class", partial(_reject, draft, group), f"{key}-none", [key])
            return
        st.session_state.setdefault(f"{key}-chosen", group.chosen)
        group.chosen = st.checkbox("Tick this group", key=f"{key}-chosen", label_visibility="collapsed")
        if group.into:
            display.notice(group.into, "done", lead="More of")
        else:
            st.session_state.setdefault(f"{key}-name", group.name)
            group.name = st.text_input("Name", key=f"{key}-name", label_visibility="collapsed")


def _parent_and_definition(group: Group, key: str) -> None:
    st.session_state.setdefault(f"{key}-parent", group.parent)
    st.session_state.setdefault(f"{key}-definition", group.description)
    parent, definition = st.container(key=f"proposal-meaning-{key}").columns([6, 14])
    group.parent = parent.text_input("Parent", key=f"{key}-parent", placeholder="None")
    group.description = definition.text_input("The assistant's definition", key=f"{key}-definition", placeholder="None")


def _detail(workspace: Workspace, draft: Draft, group: Group, key: str) -> None:
    def redirect() -> None:
        group.into = st.session_state[f"{key}-into"]

    classes = workspace.classifier.classes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not group.is_no_class:
            _button("Accept this group", partial(_accept, draft, [group]), f"{key}-accept", [key], "primary")
            _button("Confirm as no class", partial(_reject, draft, group), f"{key}-reject", [key])
        _button("Dismiss its texts", partial(_dismiss, draft, group), f"{key}-dismiss", [key])
        if classes and not group.is_no_class:
            if group.into in classes:
                st.session_state.setdefault(f"{key}-into", group.into)
            pickers.one(
                "Add to an existing class", classes, f"{key}-into", placeholder="No: a new class", on_change=redirect
            )
        if group.into:
            st.button("Make it a new class", f"{key}-new", on_click=_as_new_class, args=(group, key))
    st.caption("The most typical come first. The ticked ones are stored, and those that you tick count as checked.")
    draft.ticks |= tick(draft.members(group), set(draft.examples(group)), f"{key}-{draft.core_only}")
    if not group.is_no_class:
        preview(workspace, draft.examples(group), draft.unticked(group), group.label)


def _as_class(group: Group) -> None:
    group.is_no_class, group.chosen = False, True


def _as_new_class(group: Group, key: str) -> None:
    group.into = st.session_state[f"{key}-into"] = None


def _button(
    title: str, action: Callable[[], None], key: str, about: Sequence[str] = (), kind: _ButtonKind = "secondary"
) -> None:
    """Draw a button whose `action` runs at the end of the page, unless a group that it is `about` is gone by then."""
    asked = {_CLICK: _Click(key, action, about)}
    st.button(title, f"proposals-{key}", on_click=st.session_state.update, args=(asked,), type=kind)


def _accept(draft: Draft, groups: list[Group]) -> None:
    classifier, labels = draft.classifier, {group.label for group in groups}
    confirm(draft.warnings(groups), [(group.label, draft.examples(group)) for group in groups])
    unticked = {text for group in groups for text in draft.unticked(group)}
    with changing(classifier, action="Accepting") as report, progress_bar("Adding the examples") as progress:
        added = draft.accept(groups, progress)
        these, first = counted(added.total, "example"), groups[0].label
        if len(labels) > 1:
            report.news = f"Added {these} to {len(labels)} classes."
        elif added.new_classes:
            report.news = f"“{first}” is now a class, with {these}."
        else:
            report.news = f"Added {these} to “{first}”."
        if added.counter_examples:
            report.news += f" Set {counted(added.counter_examples, 'non-answer')} apart as no class."
        report.news += unticked_news(classifier, unticked, labels)


def _reject(draft: Draft, group: Group) -> None:
    with changing(draft.classifier, f"Set {counted(len(draft.examples(group)), 'text')} apart as no class."):
        draft.reject(group)


def _dismiss(draft: Draft, group: Group) -> None:
    with changing(draft.classifier) as report:
        draft.dismiss(group)
        report.news = report.made[-1].description if report.made else ""


def _regroup(draft: Draft, *, more: bool) -> None:
    before = len(draft.groups)
    with st.spinner("Grouping again…", show_time=True):
        draft.regroup(more=more)
    finish(f"{counted(len(draft.groups), 'group')}, from {before}. Those that you ticked or edited have stayed.")


def _merge(draft: Draft, groups: list[Group]) -> None:
    finish(f"Merged {len(groups)} groups into “{draft.merge(groups).name}”.")


def _split(draft: Draft, group: Group) -> None:
    try:
        draft.split(group)
    except OwlError as error:  # The place for messages may be far above this row.
        finish(str(error), "error")
    finish(f"Split “{group.name}” in two.")


def _drop(draft: Draft, group: Group) -> None:
    draft.drop(group)
    finish(f"Dropped “{group.name}”. Its texts are now in no group, under “Other texts”.")
