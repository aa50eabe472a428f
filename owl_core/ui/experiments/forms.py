"""The forms in which the user chooses an experiment's data and settings."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

import streamlit as st

from owl_core.encoders import PRESETS
from owl_core.errors import OwlError
from owl_core.experiments import Dataset, ReproduceSettings, SweepSettings, TrainSettings, datasets
from owl_core.experiments.settings import EncoderKind, MatcherKind, PaceName
from owl_core.model import LARGEST_K
from owl_core.tables.labelled import looks_multi_label
from owl_core.ui.components import display, labelling, uploads
from owl_core.ui.components.feedback import progress_bar, showing_errors
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_SLOT = "experiment-file"

T = TypeVar("T")

K = "**k** is how many of a class's nearest examples the matcher reads before it decides."
N = "**n** is how many wrong but similar classes it practises against for each text."
F1 = "**F1** runs from 0 to 100, and is high only when few texts are missed and few are put in the wrong place."

_MATCHERS: dict[MatcherKind, str] = {"context": "Context (OWL's own)", "paper": "The paper's network"}
_ENCODERS: dict[EncoderKind, str] = {name: name.capitalize() for name in PRESETS} | {
    "bilstm": "The paper's BiLSTM (slow)"
}
_PACES: dict[PaceName, str] = {"quick": "Quick: small networks", "brisk": "Brisk", "published": "As published (slow)"}


def dataset(workspace: Workspace) -> Dataset | None:
    """Return the chosen data, or None while something is missing. The choice is shared by the experiments' pages."""
    of_workspace = partial(datasets.from_classifier, workspace.classifier, workspace.name)
    sources = {
        "Built-in set (model-written)": lambda: remembered("built-in", None, datasets.BUILTIN.dataset),
        "This workspace": lambda: remembered("workspace-data", workspace.version, of_workspace),
        "A file of yours": _uploaded,
        "A public set": _public,
    }
    source, chosen = st.selectbox("Data", list(sources), key="experiment-data", persist_state="session"), None
    with showing_errors():
        if (chosen := sources[source]()) is not None:
            display.note(_size(chosen))
    return chosen


def training(encoder: EncoderKind) -> TrainSettings:
    usual = TrainSettings(encoder=encoder)
    with st.container(horizontal=True):
        matcher = _matcher(usual.matcher)
        k = st.number_input("Neighbours, k", 1, LARGEST_K, usual.k, help=K, width=130)
        n = st.number_input("Negative classes, n", 1, None, usual.n, help=N, width=150)
    with st.expander("More settings"):
        return TrainSettings(
            matcher=matcher, k=k, n=n, encoder=_encoder(usual.encoder), pace=_pace(usual.pace), seed=_seed()
        )


def sweep(encoder: EncoderKind) -> SweepSettings:
    usual = SweepSettings(encoder=encoder)
    typed_k = _values("Values of k", [1, 3, 5, 10, 15, 20], usual.k, K)
    typed_n = _values("Values of n", [1, 3, 5, 9, 14, 19], usual.n, N)
    with st.container(horizontal=True):
        matcher, runs = _matcher(usual.matcher), _runs(usual.runs)
    with st.expander("More settings"):
        cross = st.checkbox("Only the two lines, not the whole grid", usual.cross)
        encoder, pace, seed = _encoder(usual.encoder), _pace(usual.pace), _seed()
    # Check the values last, because an error ends the form, and Streamlit resets each widget that isn't drawn.
    k, n = _numbers("k", typed_k), _numbers("n", typed_n)
    return SweepSettings(matcher=matcher, encoder=encoder, k=k, n=n, runs=runs, cross=cross, pace=pace, seed=seed)


def reproduction() -> ReproduceSettings:
    with st.container(horizontal=True):
        return ReproduceSettings(pace=_pace("quick"), runs=_runs(1), seed=_seed())


def _uploaded() -> Dataset | None:
    if not (files := uploads.several("A table of texts and their classes, or one file for each class", _SLOT)):
        return None
    if (rows := labelling.rows(files)) is None:
        if remembered("uploaded-several", files[0].id, lambda: looks_multi_label(files[0].document)):
            display.notice("Meta-training and sweeps need single labels, and texts here seem to have several classes.")
        else:
            display.notice("Say where the texts and their classes are.")
        return None
    name = ", ".join(file.name for file in files)
    return remembered("uploaded-data", rows, lambda: datasets.from_rows(name, rows.texts, rows.labels))


def _public() -> Dataset | None:
    names = {public.title: name for name, public in datasets.PUBLIC.items()}
    name = names[st.selectbox("Public set", list(names), key="public-set", persist_state="session")]
    public = datasets.PUBLIC[name]
    display.note(f"Licence: {public.licence}")
    if not public.is_downloaded and not st.button("Download it from its makers", icon=":material/download:"):
        return None
    with progress_bar("Downloading") as progress:
        return remembered("public-data", name, lambda: public.dataset(progress))


def _size(dataset: Dataset) -> str:
    classes, examples = len(dataset.classes), sum(map(len, dataset.classes.values()))
    return " ".join([f"{counted(classes, 'class')}, {counted(examples, 'example')}.", *dataset.notes])


def _matcher(usual: MatcherKind) -> MatcherKind:
    purpose = (
        "Context weighs how close a text is to each class. The paper's network needs hundreds of classes to shine."
    )
    return _choice("Matcher", _MATCHERS, usual, purpose)


def _encoder(usual: EncoderKind) -> EncoderKind:
    purpose = "What turns a text into numbers. The BiLSTM is trained first, on classes set aside for it."
    options = _ENCODERS | {usual: f"{_ENCODERS.get(usual, Path(usual).name)}, as in this workspace"}
    return _choice("Encoder", options, usual, purpose)


def _pace(usual: PaceName) -> PaceName:
    return _choice("Pace", _PACES, usual, "How much work goes into each network. As published can take hours.")


def _runs(usual: int) -> int:
    return st.number_input("Repeats", 1, 100, usual, help="They show how much of a difference is luck.", width=130)


def _seed() -> int:
    return st.number_input("Seed", 0, 999_999, help="The same seed gives the same result.", width=130)


def _choice(label: str, options: Mapping[T, str], usual: T, purpose: str) -> T:
    return st.selectbox(label, list(options), list(options).index(usual), options.__getitem__, help=purpose)


def _values(label: str, offered: Iterable[int], usual: Iterable[int], purpose: str) -> list[str]:
    options = [str(number) for number in sorted({*offered, *usual})]
    return st.multiselect(label, options, list(map(str, usual)), help=purpose, accept_new_options=True)


def _numbers(name: str, chosen: Iterable[str]) -> tuple[int, ...]:
    try:
        return tuple(sorted(set(map(int, chosen))))
    except ValueError as error:
        raise OwlError(f"Values of {name} must be whole numbers, such as 5. Remove the others.") from error
