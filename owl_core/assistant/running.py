"""What the assistant's three actions share: a plan that says what will be sent, and a run that loses nothing."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, field
from hashlib import sha256
from threading import Event
from typing import Any

from owl_core.assistant.endpoint import Assistant, CancelledError, Connection, ReplyError, Request
from owl_core.assistant.prompts import Naming
from owl_core.errors import OwlError
from owl_core.utils.text import counted
from owl_core.utils.types import Progress
from owl_core.workspace import Store
from owl_core.workspace.forgetting import has_forgotten_since

_FAULTS_IN_A_ROW = 5  # So many unusable replies suggest that the model can't do the task, and each one may cost money.


@dataclass
class Outcome:
    """What a run achieved, and why it stopped if it didn't finish."""

    noun: str
    """What was asked about: "text" or "proposal"."""
    planned: int
    answered: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """How many got no usable reply, by the message that says why."""
    cancelled: bool = False
    problem: str | None = None
    """The fault that stopped the run, with its remedy."""
    names: dict[int, Naming] = field(default_factory=dict)
    """After naming, the names by the position of their group."""

    @property
    def summary(self) -> str:
        """The outcome in words, apart from `problem`."""
        sentences = [f"The assistant answered for {self.answered:,} of {counted(self.planned, self.noun)}."]
        sentences += [f"{counted(count, self.noun)} got no answer. {why}" for why, count in self.skipped.items()]
        if self.cancelled or self.problem:
            sentences.append("The run was stopped. Its answers are kept, and it goes on when you start it again.")
        return " ".join(sentences)


class Plan(ABC):
    """Questions for the assistant, of which none has been sent. It is false if there is nothing to ask."""

    _noun: str
    _purpose: str
    """What the texts are, and what is sent with them."""
    _why_empty: str

    def __init__(self, assistant: Assistant, store: Store, questions: Mapping[int, Sequence[str]]) -> None:
        """`questions` has the masked texts of each question, by the position of its row or group."""
        self.assistant, self._store, self._questions = assistant, store, questions
        self._revision = store.snapshot().revision
        self._answers: dict[int, Any] = {}

    def __bool__(self) -> bool:
        return bool(self._questions)

    @property
    def texts(self) -> list[str]:
        """The texts that `run` will send, as it will send them. Those whose replies are saved aren't sent again."""
        unanswered = {self._key(at): sent for at, sent in self._questions.items() if self._saved_reply(at) is None}
        return [text for sent in unanswered.values() for text in sent]

    @property
    def summary(self) -> str:
        """What the user should know before agreeing, above all how many texts go to which host."""
        if not self:
            return f"{self._why_empty}, so nothing will be sent."
        if not (count := len(self.texts)):
            return "The assistant's answers are saved from an earlier run, so nothing will be sent."
        assistant = self.assistant
        route = " (this machine)" if assistant.is_local else "" if assistant.is_encrypted else " without encryption"
        return (
            f"OWL will send {counted(count, 'text')} to {assistant.host}{route}, for the model “{assistant.model}”. "
            f"{self._purpose} Personal details are masked, but a name in running text may remain."
        )

    def run(self, progress: Progress | None = None, cancel: Event | None = None) -> Outcome:
        """Ask the questions one by one, until all are asked, `cancel` is set or the endpoint fails.

        Each reply is saved as it arrives. The answers are stored however the run ends, even by an exception from
        `progress`. A fault of the endpoint isn't raised, but returned as the outcome's `problem`.
        """
        outcome, cancel = Outcome(self._noun, len(self._questions)), cancel or Event()
        waiting, skipped, faults = list(self._questions), list[int](), 0
        if not waiting:
            return outcome
        self._answers = {}
        self._begin()
        try:
            with closing(Connection(self.assistant, cancel)) as connection:
                while waiting:
                    if progress:
                        progress(outcome.planned - len(waiting), outcome.planned)
                    if cancel.is_set():
                        raise CancelledError
                    try:
                        self._answer(connection, waiting[0])
                    except ReplyError as error:
                        outcome.skipped[str(error)] += 1
                        skipped.append(waiting[0])
                        faults += 1
                    else:
                        outcome.answered, faults = outcome.answered + 1, 0
                    del waiting[0]
                    if faults == _FAULTS_IN_A_ROW and waiting:
                        raise OwlError(f"{faults} replies in a row were unusable. Check the model, or try another.")
        except CancelledError:
            outcome.cancelled = True
        except OwlError as error:
            outcome.problem = str(error)
        finally:
            self._finish(outcome, waiting + skipped if waiting else [])
        if progress and not waiting:
            progress(outcome.planned, outcome.planned)
        return outcome

    def _answer(self, connection: Connection, position: int) -> None:
        if (saved := self._saved_reply(position)) is not None:
            self._answers[position] = self._read(saved)
            return
        self._check_nothing_forgotten()
        reply = connection.ask(self._request(position)).encode(errors="replace").decode()
        self._answers[position] = self._read(reply)
        with self._store.writing() as database:
            self._check_nothing_forgotten()
            database.execute("REPLACE INTO replies VALUES (?, ?)", [self._key(position), reply])

    def _check_nothing_forgotten(self) -> None:
        if has_forgotten_since(self._store, self._revision):
            raise OwlError("A text has been erased from the workspace since the run was planned. Start it again.")

    def _saved_reply(self, position: int) -> str | None:
        with self._store.reading() as database:
            found = database.execute("SELECT reply FROM replies WHERE request = ?", [self._key(position)]).fetchone()
        return found[0] if found else None

    def _key(self, position: int) -> str:
        """Return a hash of the model and of all that its reply depends on."""
        return sha256(json.dumps([self.assistant.model, self._identity(position)]).encode()).hexdigest()

    def _identity(self, position: int) -> object:
        return astuple(self._request(position))

    @abstractmethod
    def _begin(self) -> None:
        """Prepare a run. Fail here if the workspace can't be written, since no reply could be saved."""

    @abstractmethod
    def _request(self, position: int) -> Request: ...

    @abstractmethod
    def _read(self, reply: str) -> object:
        """Return the answer in a reply, or raise a `ReplyError`."""

    @abstractmethod
    def _finish(self, outcome: Outcome, left: list[int]) -> None:
        """Hand over the answers. `left` are the questions with which a stopped run should go on."""
