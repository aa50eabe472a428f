from collections.abc import Iterable

from owl_core.utils.types import Floats, Ints

class Evidence:
    def __init__(self, memory: object, whitening: Floats, k: int, /) -> None: ...
    def unread(self, candidates: Ints, /) -> set[int]: ...
    def read(self, arriving: Iterable[tuple[int, object, object]], two_cores: bool, /) -> None: ...
    def features(
        self,
        candidates: Ints,
        unwhitened: Floats,
        whitened: Floats,
        white: Floats,
        gram_rows: Ints,
        grams: Ints,
        spare: int,
        /,
    ) -> Floats: ...
