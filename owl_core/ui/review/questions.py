"""Reviewing a kept file, one text at a time. The card and its keys are in `assets/question.js`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import streamlit as st

from owl_core.accepting_proposals import NO_CLASS_SPELLINGS
from owl_core.errors import OwlError
from owl_core.review.answers import TOP
from owl_core.review.kept_file import KeptFile
from owl_core.review.reviewing import Question, Reviewer
from owl_core.ui.components import display, reviewer
from owl_core.ui.components.feedback import showing_errors
from owl_core.ui.review import checking
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.environment import ASSETS
from owl_core.utils.text import quoted
from owl_core.workspace import consequences

_IN_ADVANCE = 5  # The browser gets this many texts ahead, so that it can go on while a decision is being saved.


@dataclass(slots=True)
class ReviewState:
    """One browser tab's progress in reviewing one file.

    Each showing of a row is a *turn* with its own id. A turn accepts one action, so a repeated action is ignored.
    """

    reviewer: Reviewer
    turns: dict[str, Question] = field(default_factory=dict)
    """The unanswered turns by id, each with its question as it was first sent to the browser."""
    answered: list[str] = field(default_factory=list)
    refusals: dict[int, str] = field(default_factory=dict)
    news: str = ""
    tone: display.Tone = "info"
    key: str = field(default_factory=lambda: f"question-{uuid4().hex}")

    def ask(self) -> list[dict[str, object]]:
        """Return the next few turns, as data for the card in the browser."""
        ids, file, sent = {each.row: id for id, each in self.turns.items()}, self.reviewer.file, []
        classes, ranked = file.classes, set(file.latest_answers().classes)
        for question in self.reviewer.questions(_IN_ADVANCE):
            first = self.turns.setdefault(id := ids.get(question.row) or uuid4().hex, question)
            refusal = self.refusals.get(question.row, "")
            sent.append({"id": id, **_contents(replace(question, decision=first.decision), classes, ranked, refusal)})
        return sent

    def act(self, actions: list[dict[str, Any]]) -> None:
        """Apply the actions that the browser sent. It resends each one until its turn appears in `answered`."""
        self.answered = [action["turn"] for action in actions]
        self._tell_of_lost([action for action in actions if action.get("isLeftOver")])
        for action in actions:
            if not (question := self.turns.pop(action["turn"], None)):
                continue
            self.refusals.pop(question.row, None)
            if action["kind"] == "decide":
                try:
                    self._decide(question, action["labels"], action["new"])
                except OwlError as error:
                    self.refusals[question.row] = f"Your choice was not saved. {error}"
                    self.news, self.tone = f"Row {question.row + 1:,} was not saved, and comes again.", "warning"
            elif action["kind"] == "skip":
                self.reviewer.skip(question)
                self.news, self.tone = f"Skipped row {question.row + 1:,}.", "info"
            else:
                self.go_back(undo=action["kind"] == "undo")

    def go_back(self, undo: bool) -> None:
        self.news, self.tone = "", "info"
        self.reviewer.name = reviewer.name()
        try:
            if undo:
                self.news, self.tone = f"Undone: your decision on row {self.reviewer.undo() + 1:,}.", "done"
            else:
                self.reviewer.back()
        except OwlError as error:
            self.news, self.tone = f"Nothing changed. {error}", "warning"

    def _tell_of_lost(self, actions: list[dict[str, Any]]) -> None:
        """Say which actions of an earlier visit were never carried out, as when the server was down.

        They aren't carried out now, because the rows and the classes may have changed since.
        """
        saved = {row: set(each.labels) for row, each in self.reviewer.file.decisions.items()} if actions else {}
        lost = [each for each in actions if each["kind"] == "decide" and saved.get(each["row"]) != set(each["labels"])]
        news = [f"Not saved: row {each['row'] + 1:,} {_has(each['labels'])}." for each in lost]
        if any(each["kind"] == "undo" for each in actions):
            news.append("Your last Undo may not have been carried out.")
        if news:
            self.news, self.tone = " ".join(["Your last keys didn't reach OWL.", *news]), "warning"

    def _decide(self, question: Question, labels: list[str], new: list[str]) -> None:
        file = self.reviewer.file
        classes = file.classes
        if gone := [label for label in labels if label not in new and label not in classes]:
            raise OwlError(f"The class “{gone[0]}” has been renamed or removed. Choose again.")
        if file.decisions.get(question.row) != question.decision:
            raise OwlError("This row's decision has changed meanwhile. Choose again to replace it, or skip.")
        self.reviewer.name = reviewer.name()
        self.reviewer.decide(question, labels)
        warnings = [each for label in labels for each in consequences.warnings_for_name(label, classes)]
        self.news, self.tone = " ".join([f"Saved: row {question.row + 1:,} {_has(labels)}.", *warnings]), "done"


def show(workspace: Workspace, file: KeptFile) -> None:
    state = checking.state_of(file, "one-at-a-time", ReviewState(checking.reviewer_of(file)))
    is_arriving = state.key not in st.session_state
    if is_arriving:
        state.turns.clear()  # Their rows may have been decided on another page.
    with st.container():
        if is_arriving and _has_outdated_classes(workspace, file):
            _wait(workspace, file)
        else:
            _ask(state)
    checking.download(file)


def _has_outdated_classes(workspace: Workspace, file: KeptFile) -> bool:
    """Whether the file was last classified with other classes, so that the first text would get wrong choices."""
    return not file.review.problem and set(file.latest_answers().classes) != set(workspace.classifier.classes)


@st.fragment(run_every=0.5)
def _wait(workspace: Workspace, file: KeptFile) -> None:
    with showing_errors():
        if not _has_outdated_classes(workspace, file):
            st.rerun()
        file.review.refresh_soon()
        display.notice("Classifying the file with your latest classes. The first text follows in a moment.")


@st.fragment
def _ask(state: ReviewState) -> None:
    with showing_errors():
        with st.container():
            if turns := state.ask():
                card = st.components.v2.component("question", css=_asset("question.css"), js=_asset("question.js"))
                file = state.reviewer.file
                data = {"turns": turns, "answered": state.answered, "news": state.news, "tone": state.tone}
                card(
                    key=state.key,
                    data={**data, "file": f"{file.id} {file.time}"},
                    on_actions_change=lambda: state.act(st.session_state[state.key].get("actions") or []),
                )
            else:
                _end(state)
        checking.tally(state.reviewer.review)


def _end(state: ReviewState) -> None:
    def begin_again() -> None:
        state.reviewer.ask_skipped_again()
        state.news = ""

    if state.news:
        display.notice(state.news, state.tone)
    display.notice(
        "No text is left for you: each is checked, repeats a checked one, was skipped, or is open in another tab. "
        "Download the results below."
    )
    with st.container(horizontal=True):
        st.button("Back", shortcut="B", on_click=state.go_back, args=(False,))
        st.button("Undo", shortcut="U", on_click=state.go_back, args=(True,))
        st.button("Look for skipped texts", on_click=begin_again)


def _contents(question: Question, classes: list[str], ranked: set[str], refusal: str) -> dict[str, object]:
    known = set(classes)
    chances = {name: f"{chance:.0%}" for name, chance in question.likeliest.items() if name in known}
    # A class outside the row's shortlist is shown at 0%. One added since the file was classified is shown as new.
    offered = [*chances, *(name for name in classes if name not in chances)][:TOP]
    ticked = None if question.given is None else [name for name in question.given if name in known]
    offered += [name for name in ticked or () if name not in offered]
    about = f"Row {question.row + 1:,}."
    if decision := question.decision:
        who = f" by {decision.person}" if decision.person else ""
        about += f" Checked{who}: it {_has(decision.labels)}."
    if not known:
        about += " There are no classes yet. Press N to name this text's."
    return {
        "row": question.row,
        "about": about,
        "refusal": refusal,
        "text": question.text,
        "cells": [(name, cell) for name, cell in question.cells.items() if cell],
        "choices": [(name, chances.get(name, "0%" if name in ranked else "new")) for name in offered],
        "classes": classes,
        "noClass": NO_CLASS_SPELLINGS,
        "ticked": ticked,
    }


def _has(labels: Sequence[str]) -> str:
    return f"is {quoted(labels)}" if labels else "has no class"


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
