"""A class whose summary is at hand, and whose examples are read only when a query needs them."""

from collections.abc import Callable, Sequence

from owl_core._lazy import lazy
from owl_core._types import Floats, Ints
from owl_core.memory._cloud import Cloud
from owl_core.memory._seen import SeenClass, Summary
from owl_core.memory.spelling import Spelling


class StoredClass(SeenClass):
    def __init__(
        self,
        id: int,
        name: str,
        name_vector: Floats,
        description: str,
        summary: Summary,
        read: Callable[[Summary], SeenClass],
    ) -> None:
        vars(self).update(id=id, name=name, name_vector=name_vector, description=description, summary=summary)
        self._read = read

    @lazy
    def whole(self) -> SeenClass:
        return self._read(self.summary)

    @property
    def ids(self) -> Ints:
        return self.whole.ids

    @property
    def texts(self) -> Sequence[str]:
        return self.whole.texts

    @property
    def vectors(self) -> Floats:
        return self.whole.vectors

    @property
    def digests(self) -> Ints:
        return self.summary.digests

    @property
    def cloud(self) -> Cloud:
        return self.whole.cloud

    @property
    def spelling(self) -> Spelling:
        return self.whole.spelling
