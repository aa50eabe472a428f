"""The assistant's three actions: labelling the rows that teach OWL most, answering unsure rows, and naming groups."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Integral
from typing import Literal

import numpy as np

from owl_core.assistant.endpoint import Assistant, Request
from owl_core.assistant.prompts import LabelPrompt, Naming, as_sent, naming_request, read_naming
from owl_core.assistant.running import Outcome, Plan
from owl_core.classifier import Classifier, store_of
from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.model import model_of
from owl_core.review.kept_file import KeptFile
from owl_core.review.suggestions import suggest
from owl_core.utils.arrays import first_positions
from owl_core.utils.levels import parent_of
from owl_core.utils.text import as_texts, counted, is_blank
from owl_core.utils.types import Flags
from owl_core.workspace import adding, kept, recording
from owl_core.workspace.labels import Rows

DEFAULT_CAP = 300
"""How many texts a run sends at most, unless the user says otherwise."""

Action = Literal["to label", "to answer"]
_WHICH_ROWS = {
    "to label": "those from which OWL learns most, and a few by which random checks test the assistant",
    "to answer": "those that OWL is unsure of",
}

# A run of labelling includes the rows of Review's random checks, so that those can measure the assistant.
_MOST_RANDOM, _RANDOM_SHARE = 30, 0.2
_MOST_TEXTS, _FEWEST_TEXTS = 12, 3  # Of each group. Under a low cap, every group gets fewer before any is left out.
_CHARACTERS = 400  # Of each text, so that a group fits in a small model's context.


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
    return _RowsPlan(assistant, file, "to label", _distinct(file, [*pool, *at_random]))


def plan_answers(assistant: Assistant, file: KeptFile, most: int = DEFAULT_CAP) -> Plan:
    """Plan to answer up to `most` of the rows that OWL is unsure of, least sure first, or to go on with such a run."""
    is_open = _is_new(file, most) & ~Judge.of(file.store.snapshot()).is_checked(file.digests)
    if rows := _unfinished(file, "to answer", is_open):
        return _RowsPlan(assistant, file, "to answer", rows[:most], resumes=True)
    answers = file.answers()
    unsure = answers["probability"][(answers["outcome"] == "unsure") & is_open].sort_values(kind="stable")
    return _RowsPlan(assistant, file, "to answer", _distinct(file, unsure.index.tolist())[:most])


def plan_names(
    assistant: Assistant, classifier: Classifier, groups: Iterable[Sequence[str]], most: int = DEFAULT_CAP
) -> Plan:
    """Plan to name groups of texts, such as each proposal's `texts`, by sending up to `most` texts in all.

    A group's first texts are sent, so the most typical should come first. The run's outcome has the `names`.
    """
    _check_cap(most)
    samples = [(position, sample) for position, sample in enumerate(map(_sample, groups)) if sample]
    each = min(max(most // max(len(samples), 1), _FEWEST_TEXTS), most)
    return _NamesPlan(assistant, classifier, {position: sample[:each] for position, sample in samples[: most // each]})


def _sample(texts: Sequence[str]) -> list[str]:
    sent = (as_sent(text, _CHARACTERS) for text in dict.fromkeys(as_texts(texts)))
    return list(islice((text for text in sent if not is_blank(text)), _MOST_TEXTS))


def _check_cap(most: int) -> None:
    if isinstance(most, bool) or not isinstance(most, Integral) or most < 1:
        raise OwlError(f"The most texts to send must be a whole number from 1 up, not {most!r}. Try {DEFAULT_CAP}.")


def _is_new(file: KeptFile, most: int) -> Flags:
    """Check that there is something to ask, and tell which rows have a text that the assistant hasn't labelled."""
    _check_cap(most)
    if not file.classes:
        raise OwlError("The assistant chooses among your classes, and there are none yet. Add a code frame first.")
    labelled = np.fromiter(file.store.snapshot().guesses.assistant_labels, np.int64)
    return ~file.is_blank & ~np.isin(file.digests, labelled)


def _unfinished(file: KeptFile, action: Action, is_wanted: Flags) -> list[int]:
    with file.store.reading() as connection:
        rows = np.frombuffer(kept.read_array(connection, file.id, action), "<i8")
    return list(rows[is_wanted[rows]].tolist())


def _distinct(file: KeptFile, rows: list[int]) -> list[int]:
    """Keep the first row of each text."""
    return [rows[at] for at in first_positions(file.digests[rows])]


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
        kind = "unsure" if action == "to answer" else "unchecked"
        self._why_empty = f"“{file.name}” has no {kind} row that the assistant hasn't answered"
        which = "the rest of a run that was stopped" if resumes else _WHICH_ROWS[action]
        self._purpose = (
            f"They are {which}. The names and descriptions of {counted(len(classes), 'class')} go with them."
        )

    def _begin(self) -> None:
        self._note_unfinished(list(self._questions))

    def _request(self, position: int) -> Request:
        return self._prompt.request(*self._questions[position])

    def _read(self, reply: str) -> list[int]:
        """Return the ids of a row's classes, which a rename during the run doesn't change."""
        return [self._class_ids[name] for name in self._prompt.read(reply)]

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


class _NamesPlan(Plan):
    """The workspace's classes don't change until a named proposal is accepted."""

    _noun, _why_empty = "proposal", "There is no proposal to name"

    def __init__(self, assistant: Assistant, classifier: Classifier, samples: Mapping[int, Sequence[str]]) -> None:
        super().__init__(assistant, store_of(classifier), samples)
        self._parents = list(map(parent_of, classifier.classes))
        parents = " The names of your parent classes go with them." if any(self._parents) else ""
        self._purpose = f"They are the most typical texts of {counted(len(samples), 'proposal')}.{parents}"

    def _begin(self) -> None:
        with self._store.writing():
            pass

    def _identity(self, position: int) -> object:
        """Leave out the parents in use, so that a group keeps its name when others are named or accepted."""
        return self._questions[position]

    def _request(self, position: int) -> Request:
        in_use = dict.fromkeys([*self._parents, *(each.parent for each in self._answers.values())])
        return naming_request(self._questions[position], list(filter(None, in_use)))

    def _read(self, reply: str) -> Naming:
        return read_naming(reply)

    def _finish(self, outcome: Outcome, left: list[int]) -> None:
        outcome.names = self._answers
