"""An experiment's labelled texts: from files, a workspace, the built-in set, or a public set that is downloaded."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Unpack

import numpy as np
import pandas as pd

from owl_core import tables
from owl_core.classifier import Classifier
from owl_core.errors import Option, OwlError
from owl_core.tables.columns import listed
from owl_core.tables.labelled import Shape, looks_multi_label
from owl_core.tables.reading import Reading, read_document
from owl_core.utils.environment import ASSETS, disk_fault, home, network_fault, writing_in
from owl_core.utils.text import canonical, counted, digests, is_blank
from owl_core.utils.types import Progress

FEWEST_EXAMPLES = 4
_SMALL_CLASSES_SHOWN = 10
OUT_OF_SCOPE = "oos"
"""The label that public sets give to a text of no class."""
_SINGLE_LABELS = "Meta-training and sweeps need single labels"
_CONFLICTS = 0.1  # Up to this share of the texts may be under several classes by mistake.


@dataclass(frozen=True)
class Dataset:
    name: str
    texts: Sequence[str]
    labels: Sequence[str]

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        """The classes that are large enough, each with its distinct texts, shuffled by their hashes."""
        found: dict[str, set[str]] = defaultdict(set)
        for text, label in zip(self.texts, self.labels, strict=True):
            if not is_blank(text) and not is_blank(label):
                found[label].add(canonical(text))
        large = {label: list(found[label]) for label in sorted(found) if len(found[label]) >= FEWEST_EXAMPLES}
        return {label: [texts[row] for row in np.argsort(digests(texts))] for label, texts in large.items()}

    @property
    def notes(self) -> list[str]:
        """A note on the classes that are left out for having too few examples, if there are any."""
        if not (small := sorted(label for label in set(self.labels) - set(self.classes) if not is_blank(label))):
            return []
        shown = listed(small, _SMALL_CLASSES_SHOWN)
        return [f"Left out {counted(len(small), 'class')} with fewer than {FEWEST_EXAMPLES} examples: {shown}."]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.classes).encode()).hexdigest()

    def rows(self, classes: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the texts and labels of some classes."""
        chosen = [(text, label) for label in classes for text in self.classes[label]]
        return [text for text, _ in chosen], [label for _, label in chosen]


def from_files(
    paths: Sequence[Path],
    text_column: str | Sequence[str] = (),
    label_column: str | None = None,
    *,
    shape: Shape | None = None,
    single_labels: bool = False,
    warn: Callable[[str], object] = lambda note: None,
    **reading: Unpack[Reading],
) -> Dataset:
    """Read files as one dataset, without the rows labelled `oos`. `warn` is told what the reader left out or assumed.

    The other arguments are those of `tables.read_examples`. A `split` column is ignored: experiments divide the
    classes, not the rows.
    """
    try:
        rows = tables.read_examples(
            *paths,
            shape=shape,
            text_column=text_column,
            label_column=label_column,
            single_labels=single_labels,
            **reading,
        )
    except OwlError as error:
        if not any(looks_multi_label(read_document(path, **reading)) for path in paths):
            raise
        raise OwlError(
            f"{_SINGLE_LABELS}, and texts here seem to have several classes. Use data with one class a text. "
            "If each cell is one class's name, use ",
            Option.SINGLE_LABELS,
            ".",
        ) from error
    for note in rows.notes:
        warn(note)
    rows = rows.without([OUT_OF_SCOPE])
    return from_rows(", ".join(path.name for path in paths), rows.texts, rows.labels)


def from_rows(name: str, texts: Sequence[str], labels: Sequence[str]) -> Dataset:
    """Return texts and labels as a dataset. Raise an error if many of the texts have several classes."""
    classes = Counter(text for text, label in set(zip(texts, labels, strict=True)) if text and label)
    if (several := sum(count > 1 for count in classes.values())) > _CONFLICTS * len(classes):
        raise OwlError(
            f"{_SINGLE_LABELS}, and {several:,} of the {len(classes):,} texts in {name} have several classes. "
            "Use data with one class a text, such as the built-in set."
        )
    return Dataset(name, texts, labels)


def from_classifier(classifier: Classifier, name: str) -> Dataset:
    """Return a workspace's examples as they are now."""
    if classifier.multi_label:
        raise OwlError(
            f"{_SINGLE_LABELS}, and in this workspace a text may have several classes. "
            "Use data with one class a text, such as the built-in set."
        )
    examples = classifier.examples()
    return Dataset(name, [example.text for example in examples], [example.label for example in examples])


_CHUNK_BYTES = 1 << 16
_PATIENCE_SECONDS = 30

Row = tuple[str, str, str]
"""A text, its label, and the makers' split."""


@dataclass(frozen=True, slots=True)
class Source:
    url: str
    size: int
    """The file's size in bytes."""
    sha256: str

    def fetch(self, folder: Path, report: Callable[[], object]) -> bytes:
        """Download the file into `folder` and return its contents. `report` is called as they arrive."""
        import pooch

        pooch.get_logger().setLevel("WARNING")
        bar = SimpleNamespace(update=lambda _: report(), reset=report, close=report)
        downloader = pooch.HTTPDownloader(bar, _CHUNK_BYTES, timeout=_PATIENCE_SECONDS)
        try:
            return Path(pooch.retrieve(self.url, self.sha256, path=folder, downloader=downloader)).read_bytes()
        except OSError as error:
            if fault := disk_fault(error):
                raise OwlError(
                    f"{self.url} can't be stored in {folder.parent}: {fault}. "
                    "Make room there, or set TMPDIR to another folder."
                ) from error
            raise OwlError(
                f"{self.url} can't be downloaded: {network_fault(error)}. "
                "Check the connection and try again, or use the built-in set, which needs none."
            ) from error
        except ValueError as error:
            raise OwlError(
                f"The download of {self.url} has the wrong checksum, so it was not kept. "
                "It was cut short or changed on the way. Try again, on another network if you can."
            ) from error


@dataclass(frozen=True, kw_only=True)
class NamedSet:
    """A data set that `owl datasets` lists. One that has no `sources` comes with OWL."""

    name: str
    title: str
    makers: str
    licence: str
    classes: int
    rows: int
    """The number of rows in the downloaded file, including any that belong to no class."""
    sources: tuple[Source, ...] = ()
    parse: Callable[..., list[Row]] = list
    """Turns the contents of the sources, given in order, into rows."""

    @property
    def path(self) -> Path:
        return home() / "datasets" / f"{self.name}.csv" if self.sources else ASSETS / "builtin" / "intents.csv"

    @property
    def is_downloaded(self) -> bool:
        return self.path.is_file()

    def download(self, progress: Progress | None = None) -> Path:
        """Return a CSV file of `text,label,split`, fetching it only the first time. `progress` counts bytes."""
        with writing_in(self.path.parent):
            if self.is_downloaded:
                return self.path
        rows = self.parse(*self._fetch(progress))
        tables.write_table(pd.DataFrame(rows, columns=["text", "label", "split"]), self.path, "csv", verbatim=True)
        return self.path

    def dataset(self, progress: Progress | None = None) -> Dataset:
        return replace(from_files([self.download(progress)]), name=self.title)

    def _fetch(self, progress: Progress | None) -> list[bytes]:
        total = sum(source.size for source in self.sources)

        def report() -> None:
            if (received := sum(file.stat().st_size for file in Path(folder).iterdir())) > total:
                raise ValueError("The download is too long.")
            if progress:
                progress(received, total)

        with TemporaryDirectory() as folder:
            return [source.fetch(Path(folder), report) for source in self.sources]


def _parse_banking(train: bytes, test: bytes) -> list[Row]:
    splits = {"train": tables.read_table(train), "test": tables.read_table(test)}
    return [(text, label, split) for split, table in splits.items() for text, label in table.itertuples(index=False)]


def _parse_clinc(data: bytes) -> list[Row]:
    splits: dict[str, list[tuple[str, str]]] = json.loads(data)
    return [
        (text, label, split.removeprefix(f"{OUT_OF_SCOPE}_")) for split, rows in splits.items() for text, label in rows
    ]


_GITHUB = "https://raw.githubusercontent.com"
_POLYAI = f"{_GITHUB}/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b"
_CLINC = f"{_GITHUB}/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de"

BUILTIN = NamedSet(
    name="builtin",
    title="the built-in set (model-written)",
    makers="model-written",
    licence="part of OWL",
    classes=60,
    rows=1200,
)
_BANKING77 = NamedSet(
    name="banking77",
    title="BANKING77",
    makers="Casanueva et al. 2020, PolyAI",
    licence="CC BY 4.0",
    classes=77,
    rows=13_083,
    sources=(
        Source(
            f"{_POLYAI}/banking_data/train.csv",
            size=839_073,
            sha256="b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
        ),
        Source(
            f"{_POLYAI}/banking_data/test.csv",
            size=239_961,
            sha256="d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
        ),
    ),
    parse=_parse_banking,
)
_CLINC150 = NamedSet(
    name="clinc150",
    title="CLINC150",
    makers="Larson et al. 2019, Clinc",
    licence="CC BY 3.0",
    classes=150,
    rows=23_700,
    sources=(
        Source(
            f"{_CLINC}/data/data_full.json",
            size=2_495_390,
            sha256="36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
        ),
    ),
    parse=_parse_clinc,
)
PUBLIC = {public.name: public for public in (_BANKING77, _CLINC150)}
NAMED = {BUILTIN.name: BUILTIN} | PUBLIC
