"""Choosing among classes, however many there are. A long list gets a search box, and offers only the best matches."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st

from owl_core.ui.components import display
from owl_core.ui.components.feedback import warn
from owl_core.utils.levels import families
from owl_core.workspace import consequences

MOST_OPTIONS = 100
_IN_VIEW = 16  # The characters that the narrowest picker shows.


def one(label: str, classes: Sequence[str], key: str, default: str | None = None, **options: Any) -> str | None:
    defaults = [] if default is None else [default]
    with st.container(gap="xsmall"):
        offered = _offered(label, classes, key, [*defaults, st.session_state.get(key)])
        index = offered.index(default) if default in offered else None
        name: str | None = st.selectbox(label, offered, index, key=key, **_widget_options(classes) | options)
    return name


def one_or_new(label: str, classes: Sequence[str], key: str) -> str | None:
    """Let the user choose an existing class or type a new one, and return its name."""
    if classes and st.session_state.get(f"{key}-name"):  # Somebody else may just have added the first class.
        st.session_state.setdefault(f"{key}-is-new", True)
    with st.container(gap="xsmall"):
        field = st.container(gap="xsmall")
        is_new = not classes or st.checkbox("Make a new class", key=f"{key}-is-new")
    with field:
        if not is_new:
            return one(label, classes, key, placeholder="Choose a class")
        name = st.text_input("Name of the new class", key=f"{key}-name").strip()
        warn(consequences.warnings_for_name(name, classes))
        if name in classes:
            display.note(f"“{name}” is a class already, and will be used.")
    return name or None


def several(label: str, classes: Sequence[str], key: str, default: Sequence[str] = (), **options: Any) -> list[str]:
    with st.container(gap="xsmall"):
        offered = _offered(label, classes, key, [*default, *st.session_state.get(key, ())])
        return st.multiselect(label, offered, default, key=key, **_widget_options(classes) | options)


def told_apart(classes: Iterable[str]) -> dict[str, str]:
    """Return the label to show for each class name.

    A narrow list cuts names off, so names that start alike get the words in which they differ as a prefix.
    """
    shown = {name: name for name in classes}
    alike = defaultdict(list)
    for name in shown:
        alike[name[:_IN_VIEW]].append(name)
    for names in (names for names in alike.values() if len(names) > 1):
        common = os.path.commonprefix(names)  # noqa: RUF071  These are names, not paths.
        start = len(re.sub(r"[^\W_]{1,12}$", "", common))
        shown |= {name: f"…{name[start:]} · {name}" for name in names if name[start:]}
    return shown


def _offered(label: str, classes: Sequence[str], key: str, chosen: Iterable[str | None]) -> list[str]:
    """Return the classes to list, with a search box if there are many. The `chosen` ones are always listed."""
    classes = [name for siblings in families(classes).values() for name in siblings]
    if len(classes) <= MOST_OPTIONS:
        return list(classes)
    hint = f"Search all {len(classes):,}"
    wanted = st.text_input(label, key=f"{key}-search", type="search", placeholder=hint, live=True).strip().casefold()
    found = [name for name in classes if wanted in name.casefold()]
    if wanted:
        found.sort(key=len)  # A name that is typed in full comes first, however many others contain it.
    kept = [name for name in chosen if name is not None and name in classes]
    return list(dict.fromkeys([*kept, *found[:MOST_OPTIONS]]))


def _widget_options(classes: Sequence[str]) -> dict[str, Any]:
    shown = told_apart(classes)
    return {
        "format_func": lambda name: shown.get(name, name),
        "filter_mode": "contains",  # Fuzzy matching finds almost any long name, and Enter would select it.
        "label_visibility": "collapsed" if len(classes) > MOST_OPTIONS else "visible",  # The search box has the label.
    }
