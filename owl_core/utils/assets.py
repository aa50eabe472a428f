"""Where the workbench's scripts and assets are: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

WORKBENCH = _PACKAGE / "workbench" if (_PACKAGE / "workbench").is_dir() else _PACKAGE.parent
"""The folder that holds `app.py`, `pages/`, `assets/` and `.streamlit/`."""

ASSETS = WORKBENCH / "assets"
