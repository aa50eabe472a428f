"""Names for the array and callback types that every layer shares."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
Ints = NDArray[np.integer]
Tensors = dict[str, NDArray[Any]]

Progress = Callable[[int, int], object]
"""Called during long work with the units done so far and their total."""

Labels = str | Sequence[str]
"""One text's class, or in a multi-label workspace a list of its classes, which may be empty."""

Dates = Literal["month-first", "day-first"]
