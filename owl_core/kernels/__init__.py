"""The two hot loops in C++: the encoder's network, and the context matcher's evidence.

Both are optional. Where no compiler built them, or the processor lacks their instructions, onnxruntime and numpy do
the same work more slowly. Those two say what the right result is, and tests hold the kernels to it.
"""

import os
import platform
from functools import cache
from importlib import import_module
from typing import Literal, get_args

Kernel = Literal["_encoder", "_evidence"]
_NEEDED_ON_X86 = {"_encoder": ["AVX512_SKX", "AVX512VNNI"], "_evidence": ["AVX2", "FMA3", "POPCNT"]}


@cache
def usable(kernel: Kernel) -> bool:
    """Ask before importing a kernel: an instruction that the processor lacks would end the process."""
    if os.environ.get("OWL_KERNELS") == "0":
        return False
    if platform.machine().lower() in ("x86_64", "amd64") and not _processor_has(_NEEDED_ON_X86[kernel]):
        return False
    try:
        import_module(f"{__name__}.{kernel}")
    except ImportError:  # It wasn't built, or needs a newer C++ library than this Python has, as conda's may.
        return False
    return True


def in_use() -> str:
    return " and ".join(kernel[1:] for kernel in get_args(Kernel) if usable(kernel)) or "none"


def _processor_has(features: list[str]) -> bool:
    try:
        from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found, unused-ignore]
    except ImportError:  # numpy has no public name for it.
        return False
    return all(__cpu_features__.get(feature) for feature in features)
