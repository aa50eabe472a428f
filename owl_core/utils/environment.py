"""Optional dependencies."""

from importlib.util import find_spec

from owl_core.errors import OwlError

_MODULES = {
    "train": ("nltk", "torch"),
    "encoders": ("sentence_transformers",),
    "server": ("fastapi", "uvicorn"),
    "cluster": ("dask", "distributed"),
}


def require(extra: str, purpose: str) -> None:
    """Give the install command if an extra is missing. Nothing is imported, so this costs no time."""
    if missing := [module for module in _MODULES[extra] if not find_spec(module)]:
        raise OwlError(
            f"{purpose} needs {', '.join(missing)}, from OWL's “{extra}” extra. "
            f'In the folder of OWL\'s source, run: pip install ".[{extra}]"'
        )
