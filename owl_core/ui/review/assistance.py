"""Asking the assistant on the Review page: what would be sent, the progress of a run, and Cancel.

A run has a thread of its own, so that the analyst can go on reviewing. A workspace has one run at a time, which every
browser tab sees and can cancel.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Lock, Thread
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

from owl_core.accepting_proposals import Draft, Group
from owl_core.assistant import DEFAULT_CAP, Assistant, Outcome, Plan, plan_answers, plan_labels, plan_names
from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Change
from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display, reviewer, undo
from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.shell import access
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted
from owl_core.utils.threads import as_problem

_POLL_SECONDS = 1
_GUESSES = "Its labels are guesses, which never count as checked."


@dataclass(eq=False, slots=True)
class _Run:
    host: str
    share_done: float = 0.0
    outcome: Outcome | None = None
    problem: str = ""
    """Why there is no outcome, once the run has ended without one."""
    made: list[Change] = field(default_factory=list)
    cancel: Event = field(default_factory=Event)
    ended: Event = field(default_factory=Event)

    def carry_out(self, plan: Plan, classifier: Classifier, by: str | None) -> None:
        try:
            with classifier.watching(by) as self.made:
                self.outcome = plan.run(self._advance, self.cancel)
        except Exception as error:
            self.problem = str(as_problem(error))
        finally:
            self.ended.set()

    @property
    def news(self) -> tuple[str, display.Tone]:
        if self.outcome is None:
            return self.problem, "error"
        if self.outcome.problem:
            return f"{self.outcome.problem} {self.outcome.summary}", "error"
        return self.outcome.summary, "done" if self.outcome.answered == self.outcome.planned else "warning"

    def _advance(self, done: int, total: int) -> None:
        self.share_done = min(done / total, 1.0) if total else 0.0


@dataclass(slots=True)
class _Watched:
    """A run that a browser tab started or saw under way."""

    run: _Run
    then: Callable[[Outcome], None] | None = None
    """What the tab that started the run has yet to do with its outcome."""


_latest_runs: WeakKeyDictionary[Classifier, _Run] = WeakKeyDictionary()
_starting = Lock()


def status(workspace: Workspace) -> None:
    """Show the progress of the workspace's run, and then its outcome, which stays until the analyst closes it."""
    classifier, watched = workspace.classifier, _watched()
    if (running := _running(classifier)) and (classifier not in watched or watched[classifier].run is not running):
        watched[classifier] = _Watched(running)
    with st.container():  # Always there, so that what follows keeps its place.
        if not (shown := watched.get(classifier)):
            return
        if not (run := shown.run).ended.is_set():
            _progress(run)
            return
        if shown.then and run.outcome:
            shown.then(run.outcome)
            shown.then = None
        if run.made and run.made[-1] in classifier.undone:
            return
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            display.notice(*run.news)
            if run.made and run.made[-1:] == classifier.history[:1]:
                undo.button("Undo its labels", classifier, run.made[-1])
            st.button("Close", "assistant-close", type="tertiary", on_click=_close, args=(classifier,))


def offer_names(workspace: Workspace, draft: Draft) -> None:
    """Offer to name the groups that would become new classes, and that nobody has named yet."""
    if not (assistant := _assistant()):
        return
    groups = [group for group in draft.groups if group.is_unnamed]
    texts = [draft.members(group) for group in groups]
    _offer(
        workspace,
        "Name with the assistant",
        "It suggests a name, a parent and a definition for each group that you haven't named. You can edit them.",
        (draft, texts),
        partial(plan_names, assistant, workspace.classifier, texts),
        partial(_fill_in, groups),
    )


def offer_labels(workspace: Workspace, file: KeptFile) -> None:
    """Offer to label a file's suggested rows and to answer its unsure ones."""
    if not (assistant := _assistant()) or not workspace.classifier.classes:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer(
            workspace,
            "Label rows with the assistant",
            f"It labels the rows that teach OWL most, and OWL classifies the rest. {_GUESSES}",
            file,
            partial(plan_labels, assistant, file),
        )
        _offer(
            workspace,
            "Answer the unsure rows",
            f"The assistant answers the rows that OWL is unsure of. {_GUESSES}",
            file,
            partial(plan_answers, assistant, file),
        )


def _assistant() -> Assistant | None:
    """Return the assistant that whoever started the workbench has set. The public demo never has one."""
    with showing_errors():  # A mistake in its settings mustn't hide the rest of the page.
        return None if access.demo_only() else Assistant.from_environment()
    return None


def _watched() -> dict[Classifier, _Watched]:
    watched: dict[Classifier, _Watched] = st.session_state.setdefault("assistant-runs", {})
    return watched


def _close(classifier: Classifier) -> None:
    _watched().pop(classifier, None)


def _running(classifier: Classifier) -> _Run | None:
    run = _latest_runs.get(classifier)
    return run if run and not run.ended.is_set() else None


def _offer(
    workspace: Workspace,
    title: str,
    purpose: str,
    subject: object,
    planned: Callable[[int], Plan],
    then: Callable[[Outcome], None] | None = None,
) -> None:
    """Draw a box that says what `planned(cap)` would send about the `subject`, with a button that sends it."""
    classifier = workspace.classifier
    latest, is_busy = _latest_runs.get(classifier), bool(_running(classifier))
    key = f"assistant-{title}-{hash(latest)}"  # A new key closes the box when a run starts.
    box = st.popover(title, icon=":material/smart_toy:", disabled=is_busy, key=key, on_change="rerun")
    if is_busy or not box.open:
        return
    with box, st.container(width=560), showing_errors():
        display.note(purpose)
        cap = st.number_input(
            "Most texts to send", 1, value=DEFAULT_CAP, step=50, key=f"cap-{title}", persist_state="session"
        )
        with st.spinner("Choosing the texts…", show_time=True):
            plan = remembered("assistant-plan", (key, workspace.version, subject, cap), lambda: planned(cap))
        display.notice(plan.summary)
        if not plan:
            return
        texts = plan.texts
        label = f"Send {counted(len(texts), 'text')}" if texts else "Use the saved answers"
        # The key makes sure that a press sends only the texts that were announced.
        if st.button(label, f"{key}-{hash(tuple(texts))}", type="primary"):
            _watched()[classifier] = _Watched(_start(classifier, plan), then)
            st.rerun()
        if texts:
            with st.expander("Read the texts first"):
                display.reading_table(pd.DataFrame({"As it would be sent": texts}), f"{key}-texts")


def _start(classifier: Classifier, plan: Plan) -> _Run:
    by = reviewer.name() or None
    with _starting:
        if _running(classifier):
            raise OwlError("Nothing was sent, since the assistant is at work for another browser tab. Try again later.")
        run = _latest_runs[classifier] = _Run(plan.assistant.host)
        Thread(target=run.carry_out, args=(plan, classifier, by), name="assistant", daemon=True).start()
    return run


@st.fragment(run_every=_POLL_SECONDS)
def _progress(run: _Run) -> None:
    if run.ended.is_set():
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            st.progress(run.share_done, f"Asking the assistant: {run.share_done:.0%}")
            display.note(
                "Stopping after the answer that is on its way. The answers so far are kept."
                if run.cancel.is_set()
                else f"Masked texts are going to {run.host}. You can go on working meanwhile."
            )
        st.button("Cancel", "assistant-cancel", disabled=run.cancel.is_set(), on_click=run.cancel.set)


def _fill_in(groups: list[Group], outcome: Outcome) -> None:
    """Give the groups the assistant's names, except those that the analyst has named meanwhile."""
    for position, naming in outcome.names.items():
        if (group := groups[position]).is_unnamed:
            group.name, group.parent, group.description = naming.name, naming.parent, naming.definition
            group.named_by_assistant = True
            st.session_state[f"{group.id}-name"] = group.name
