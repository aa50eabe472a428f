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


@cache
def usable(kernel: Kernel) -> bool:
    """Return whether a kernel can run here. Ask before importing one: an unknown instruction ends the process."""
    if os.environ.get("OWL_KERNELS") == "0":
        return False
    try:
        on_x86 = platform.machine().lower() in ("x86_64", "amd64")
        if on_x86 and not getattr(import_module(f"{__name__}._processor"), f"runs{kernel}"):
            return False
        import_module(f"{__name__}.{kernel}")
    except ImportError:  # It wasn't built, or needs a newer C++ library than this Python has, as conda's may.
        return False
    return True


def in_use() -> str:
    return " and ".join(kernel[1:] for kernel in get_args(Kernel) if usable(kernel)) or "none"
