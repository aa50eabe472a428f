"""Having the assistant name proposed classes. The workspace's classes don't change until a proposal is accepted."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from owl_core.assistant.endpoint import Assistant, Request
from owl_core.assistant.prompts import Naming, as_sent, naming_request, read_naming
from owl_core.assistant.running import DEFAULT_CAP, Outcome, Plan, check_cap
from owl_core.classifier import Classifier, store_of
from owl_core.utils.levels import parent_of
from owl_core.utils.text import as_texts, counted, is_blank

_MOST_TEXTS, _FEWEST_TEXTS = 12, 3  # Of each group. Under a low cap, every group gets fewer before any is left out.
_CHARACTERS = 400  # Of each text, so that a group fits in a small model's context.


def plan_names(
    assistant: Assistant, classifier: Classifier, groups: Iterable[Sequence[str]], most: int = DEFAULT_CAP
) -> Plan:
    """Plan to name groups of texts, such as each proposal's `texts`, by sending up to `most` texts in all.

    A group's first texts are sent, so the most typical should come first. The run's outcome has the `names`.
    """
    check_cap(most)
    samples = [(position, sample) for position, sample in enumerate(map(_sample, groups)) if sample]
    each = min(max(most // max(len(samples), 1), _FEWEST_TEXTS), most)
    return _NamesPlan(assistant, classifier, {position: sample[:each] for position, sample in samples[: most // each]})


def _sample(texts: Sequence[str]) -> list[str]:
    sent = (as_sent(text, _CHARACTERS) for text in dict.fromkeys(as_texts(texts)))
    return list(islice((text for text in sent if not is_blank(text)), _MOST_TEXTS))


class _NamesPlan(Plan):
    _noun = "proposal"

    def __init__(self, assistant: Assistant, classifier: Classifier, samples: Mapping[int, Sequence[str]]) -> None:
        super().__init__(assistant, store_of(classifier), samples)
        self._parents = list(map(parent_of, classifier.classes))
        self._names: dict[int, Naming] = {}

    def _purpose(self) -> str:
        parents = " The names of your parent classes go with them." if any(self._parents) else ""
        return f"They are the most typical texts of {counted(len(self._questions), 'proposal')}.{parents}"

    def _why_empty(self) -> str:
        return "There is no proposal to name, so nothing will be sent."

    def _begin(self) -> None:
        self._names = {}
        with self._store.writing():
            pass

    def _identity(self, position: int) -> object:
        """Leave out the parents in use, so that a group keeps its name when others are named or accepted."""
        return self._questions[position]

    def _request(self, position: int) -> Request:
        in_use = dict.fromkeys([*self._parents, *(each.parent for each in self._names.values())])
        return naming_request(self._questions[position], list(filter(None, in_use)))

    def _take(self, position: int, reply: str) -> None:
        self._names[position] = read_naming(reply)

    def _finish(self, outcome: Outcome, left: list[int]) -> None:
        outcome.names = self._names
