"""Two habits of Streamlit's server that no setting turns off. Tests fail if a new version moves either."""

import sys
from contextlib import suppress
from importlib import import_module

_MENDS: dict[str, dict[str, object]] = {
    # When a page of another site connects, it asks an outside service for its own address.
    "streamlit.net_util": {"get_external_ip": lambda: None, "get_internal_ip": lambda: None},
    # It tells large downloads apart by three samples, so a file with one text changed could be served as the old
    # one, or as another visitor's.
    "streamlit.runtime.memory_media_file_storage": {"_PARTIAL_HASH_THRESHOLD": sys.maxsize},
}


def apply() -> None:
    for module, names in _MENDS.items():
        with suppress(ImportError):  # A newer Streamlit that lacks the module must still start.
            vars(import_module(module)).update(names)
