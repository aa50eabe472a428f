from owl_core._types import Floats, Ints

class Evidence:
    def __init__(self, memory: object, k: int, /) -> None: ...
    def features(
        self,
        memory: object,
        candidates: Ints,
        plain: Floats,
        whitened: Floats,
        white: Floats,
        gram_rows: Ints,
        grams: Ints,
        spare: int,
        /,
    ) -> Floats: ...
