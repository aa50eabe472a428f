"""A virtual environment for each peer that needs one, made on demand from its pinned requirements."""

import subprocess
import sys
import venv
from pathlib import Path

from benchmarks.peers.catalogue import Method

ROOT = Path(__file__).parents[2]
KEPT = ROOT / ".peers"


def pins(method: Method) -> list[str]:
    """Return every package of a method's own environment, or nothing if it runs in the project's."""
    if not method.isolated:
        return []
    lines = (Path(__file__).parent / "requirements" / f"{method.module}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def interpreter(method: Method) -> Path:
    """Return the Python that runs a method, after making its environment if that is missing or out of date."""
    if not method.isolated:
        return Path(sys.executable)
    folder = KEPT / "environments" / method.module
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    installed, wanted = folder / "installed.txt", pins(method)
    if not installed.exists() or installed.read_text().splitlines() != wanted:
        print(f"Installing {len(wanted)} packages in {folder}", file=sys.stderr, flush=True)
        venv.create(folder, clear=True, with_pip=True)
        # Most of the modules are never imported, so compiling them all is wasted.
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *wanted], check=True)
        installed.write_text("\n".join(wanted))
    return python
