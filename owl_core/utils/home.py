"""The folder in which OWL keeps a user's data."""

import os
from pathlib import Path

from platformdirs import user_data_path

HOME_VARIABLE = "OWL_HOME"


def home() -> Path:
    """Return the folder that `OWL_HOME` names, or else the platform's usual one. It may not exist yet."""
    chosen = os.environ.get(HOME_VARIABLE) or user_data_path("owl-workbench", appauthor=False)
    return Path(chosen).expanduser().resolve()
