"""Facts about this machine: where OWL's assets and data are, which extras are installed, and why a download failed."""

import errno
import os
import platform
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import responses
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

from platformdirs import user_data_path

from owl_core.errors import OwlError

_PACKAGE = Path(__file__).resolve().parents[1]

WORKBENCH = _PACKAGE / "workbench" if (_PACKAGE / "workbench").is_dir() else _PACKAGE.parent
"""The folder that holds `app.py`, `pages/`, `assets/` and `.streamlit/`."""

ASSETS = WORKBENCH / "assets"

_MODULES = {
    "train": ("nltk", "torch"),
    "encoders": ("sentence_transformers",),
    "server": ("fastapi", "fastapi_offline", "uvicorn"),
    "assistant": ("openai",),
    "cluster": ("dask", "distributed"),
}


def home() -> Path:
    """Return the folder that `OWL_HOME` names, or else the platform's usual one. It may not exist yet."""
    chosen = os.environ.get("OWL_HOME") or user_data_path("owl-workbench", appauthor=False)
    return Path(chosen).expanduser().resolve()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Create a folder under `home` if it is missing, and name the remedy if that or the block can't write there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        remedy = "Set OWL_HOME to a folder where it can."
        raise OwlError(f"OWL can't write in {folder}: {error.strerror}. {remedy}") from error


def require(extra: str, purpose: str) -> None:
    """Raise an error with the install command if an extra is missing. The check imports nothing, so it is quick."""
    if missing := [module for module in _MODULES[extra] if not find_spec(module)]:
        if extra in ("train", "encoders") and (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
            raise OwlError(f"{purpose} needs torch, whose releases for Intel Macs are too old. Use another machine.")
        raise OwlError(
            f"{purpose} needs {', '.join(missing)}, from OWL's “{extra}” extra. "
            f'In the folder of OWL\'s source, run: pip install ".[{extra}]"'
        )


def is_loopback(host: str) -> bool:
    """Tell whether a host is this machine. No name is looked up in DNS, since its owner could point it anywhere."""
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def disk_fault(error: BaseException) -> str | None:
    """Return the system's error message if the download could not be saved to disk, and otherwise None."""
    for cause in _causes(error):
        if isinstance(cause, OSError) and (cause.filename or cause.errno in (errno.ENOSPC, errno.EDQUOT)):
            return cause.strerror
    return None


def network_fault(error: BaseException) -> str:
    for cause in _causes(error):
        if (response := getattr(cause, "response", None)) is not None:
            return f"the server answered {response.status_code} {responses.get(response.status_code, '')}".strip()
        if isinstance(cause, socket.gaierror):
            return "there is no network, or the server's name is unknown on it"
        if isinstance(cause, TimeoutError):
            return "the server did not answer in time"
    return f"the connection failed ({getattr(cause, 'strerror', None) or cause})"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
