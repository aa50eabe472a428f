"""Having the assistant label a kept file's rows: those that teach OWL most, or those that OWL is unsure of."""

from collections.abc import Iterable
from itertools import chain
from typing import Literal

import numpy as np

from owl_core.assistant.endpoint import Assistant, Request
from owl_core.assistant.prompts import LabelPrompt, as_sent
from owl_core.assistant.running import DEFAULT_CAP, Outcome, Plan, check_cap
from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.model import model_of
from owl_core.review.kept_file import KeptFile
from owl_core.review.suggestions import suggest
from owl_core.utils.text import counted, is_blank
from owl_core.utils.types import Flags, Ints
from owl_core.workspace import adding, kept, recording
from owl_core.workspace.labels import Rows

Action = Literal["to label", "to answer"]

# A run of labelling includes the rows of Review's random checks, so that those can measure the assistant.
_MOST_RANDOM, _RANDOM_SHARE = 30, 0.2


def plan_labels(assistant: Assistant, file: KeptFile, most: int = DEFAULT_CAP) -> Plan:
    """Plan to label up to `most` rows, from which OWL then codes the rest, or to go on with a stopped run.

    The rows are those that `suggest` chooses, and a few that were or will be checked at random.
    """
    is_new = _is_new(file, most)
    if rows := _unfinished(file, "to label", is_new):
        return _RowsPlan(assistant, file, "to label", rows[:most], resumes=True)
    judge, checks = Judge.of(file.store.snapshot()), file.review.random_checks(_MOST_RANDOM)
    at_random = [row for row in checks if is_new[row]][: int(_RANDOM_SHARE * most)]
    is_open = is_new & ~judge.is_checked(file.digests) & ~np.isin(file.digests, file.digests[at_random])
    if pool := np.flatnonzero(is_open).tolist():
        chosen = suggest(judge, file.texts(pool), file.vectors(judge.model.encoder, pool), most - len(at_random))
        pool = [pool[at] for at in chosen]
    return _RowsPlan(assistant, file, "to label", _distinct(file, chain(pool, at_random)))


def plan_answers(assistant: Assistant, file: KeptFile, most: int = DEFAULT_CAP) -> Plan:
    """Plan to answer up to `most` of the rows that OWL is unsure of, least sure first, or to go on with such a run."""
    is_open = _is_new(file, most) & ~Judge.of(file.store.snapshot()).is_checked(file.digests)
    if rows := _unfinished(file, "to answer", is_open):
        return _RowsPlan(assistant, file, "to answer", rows[:most], resumes=True)
    answers = file.answers()
    unsure = answers["probability"][(answers["outcome"] == "unsure") & is_open].sort_values(kind="stable")
    return _RowsPlan(assistant, file, "to answer", _distinct(file, unsure.index)[:most])


def _is_new(file: KeptFile, most: int) -> Flags:
    """Check that there is something to ask, and tell which rows have a text that the assistant hasn't labelled."""
    check_cap(most)
    if not file.classes:
        raise OwlError("The assistant chooses among your classes, and there are none yet. Add a code frame first.")
    labelled = np.fromiter(file.store.snapshot().guesses.assistant_labels, np.int64)
    return ~file.is_blank & ~np.isin(file.digests, labelled)


def _unfinished(file: KeptFile, action: Action, is_wanted: Flags) -> list[int]:
    with file.store.reading() as connection:
        rows = np.frombuffer(kept.read_array(connection, file.id, action), "<i8")
    return list(rows[is_wanted[rows]].tolist())


def _distinct(file: KeptFile, rows: Iterable[int]) -> list[int]:
    """Keep the first row of each text."""
    positions: Ints = np.fromiter(rows, np.int64)
    return list(positions[np.sort(np.unique(file.digests[positions], return_index=True)[1])].tolist())


class _RowsPlan(Plan):
    _noun = "text"

    def __init__(
        self, assistant: Assistant, file: KeptFile, action: Action, rows: list[int], *, resumes: bool = False
    ) -> None:
        sent = zip(rows, map(as_sent, file.texts(rows)), strict=True)
        super().__init__(assistant, file.store, {row: [text] for row, text in sent if not is_blank(text)})
        classes = file.store.snapshot().memory.classes
        self._file, self._action, self._resumes = file, action, resumes
        self._prompt = LabelPrompt({seen.name: seen.description or "" for seen in classes}, file.multi_label)
        self._class_ids = {seen.name: seen.id for seen in classes}
        self._answers: dict[int, list[int]] = {}
        """The ids of each answered row's classes, which a rename during the run doesn't change."""

    def _purpose(self) -> str:
        if self._resumes:
            which = "They are the rest of a run that was stopped."
        elif self._action == "to answer":
            which = "They are those that OWL is unsure of."
        else:
            which = "They are those from which OWL learns most, and a few by which random checks test the assistant."
        return f"{which} The names and descriptions of {counted(len(self._class_ids), 'class')} go with them."

    def _why_empty(self) -> str:
        kind = "unsure" if self._action == "to answer" else "unchecked"
        return f"“{self._file.name}” has no {kind} row that the assistant hasn't answered, so nothing will be sent."

    def _begin(self) -> None:
        self._answers = {}
        self._note_unfinished(list(self._questions))

    def _request(self, position: int) -> Request:
        return self._prompt.request(*self._questions[position])

    def _take(self, position: int, reply: str) -> None:
        self._answers[position] = [self._class_ids[name] for name in self._prompt.read(reply)]

    def _finish(self, outcome: Outcome, left: list[int]) -> None:
        """Store the answers as one change. An answer that names a class which has been removed since is dropped."""
        file, state = self._file, self._store.snapshot()
        with self._store.reading() as connection:
            names = recording.names_by_id(connection)
        most = len(names) if file.multi_label else 1
        valid = {row: ids for row, ids in self._answers.items() if names.keys() >= set(ids) and len(ids) <= most}
        if rows := list(valid):
            encoder, labels = model_of(state).encoder, [[names[id] for id in ids] for ids in valid.values()]
            unasked = state.memory.position.keys() - map(names.get, self._class_ids.values())
            guesses = Rows(file.texts(rows), labels, ["assistant"] * len(rows), [unasked] * len(rows))
            adding.add(self._store, encoder, guesses, file.vectors(encoder, rows))
        has_begun = self._resumes or outcome.answered or outcome.skipped
        self._note_unfinished(left if has_begun else [])

    def _note_unfinished(self, rows: list[int]) -> None:
        with self._store.writing() as connection:
            kept.write_array(connection, self._file.id, self._action, np.array(rows, "<i8").tobytes())
