"""Public data sets, downloaded once from their makers."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pandas as pd

from owl_core import tables
from owl_core.errors import OwlError
from owl_core.experiments import Dataset
from owl_core.experiments.datasets.local import OUT_OF_SCOPE, from_files
from owl_core.utils.downloads import disk_fault, network_fault
from owl_core.utils.environment import HOME_VARIABLE, home
from owl_core.utils.types import Progress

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
class PublicSet:
    name: str
    title: str
    makers: str
    licence: str
    classes: int
    rows: int
    """The number of rows in the downloaded file, including any that belong to no class."""
    sources: tuple[Source, ...]
    parse: Callable[..., list[Row]]
    """Turns the contents of the sources, given in order, into rows."""

    @property
    def path(self) -> Path:
        return home() / "datasets" / f"{self.name}.csv"

    @property
    def is_downloaded(self) -> bool:
        return self.path.is_file()

    def download(self, progress: Progress | None = None) -> Path:
        """Return a CSV file of `text,label,split`, fetching it only the first time. `progress` counts bytes."""
        folder = self.path.parent
        try:
            if self.is_downloaded:
                return self.path
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OwlError(
                f"OWL can't write in {folder}: {error.strerror}. Set {HOME_VARIABLE} to a folder where it can."
            ) from error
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

_BANKING77 = PublicSet(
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
_CLINC150 = PublicSet(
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
PUBLIC: dict[str, PublicSet] = {public.name: public for public in (_BANKING77, _CLINC150)}
