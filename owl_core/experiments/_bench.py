"""What the experiments share: the class split, the encoder, the pairs, and a folder in which finished work is kept."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
import pandas as pd
import safetensors.numpy

from owl_core._atomic import write_whole
from owl_core.encoders import BiLSTM, Encoder, load_encoder
from owl_core.errors import OwlError
from owl_core.experiments._dataset import Dataset
from owl_core.experiments._outcome import RESULTS_FILE
from owl_core.experiments._settings import PACES, EncoderKind, MatcherKind, Settings
from owl_core.matchers import ContextMatcher, Matcher, PaperMatcher
from owl_core.tables import write_csv
from owl_core.training import context, paper
from owl_core.training.corpus import Corpus
from owl_core.training.encoder import train_encoder
from owl_core.training.episodes import Episodes
from owl_core.training.fit import Run
from owl_core.training.lexicon import Lexicon
from owl_core.training.monitor import Monitor
from owl_core.training.pairs import Pairs
from owl_core.training.schedule import Schedule

T = TypeVar("T")

_RECIPE = 2  # Raise this when a change to a network, or to the shipped weights, makes kept work stale.


class Bench:
    """Everything here is worked out when first needed, so a finished experiment that is run again trains nothing."""

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        encoder: EncoderKind,
        largest: paper.Variant,
        folder: Path,
        monitor: Monitor,
    ) -> None:
        """`largest` has the largest k and n that will be asked for. `monitor` follows the preparing of vectors."""
        self.dataset, self.split, self.pace = dataset, settings.split(dataset), PACES[settings.pace]
        self._settings, self._encoder_kind, self._largest, self._folder = settings, encoder, largest, folder
        self._training_encoder, self._encoding = monitor.stages({"encoder": 20 * (encoder == "bilstm"), "encoding": 1})
        self._cases: dict[int, tuple[context.Cases, context.Cases]] = {}
        # Kept work is reused only by an experiment that would have done exactly the same.
        glove = Path(settings.glove) if settings.glove else None
        words = (str(glove), glove.stat().st_mtime_ns) if glove and glove.exists() else None
        reader = encoder if encoder == "bilstm" else load_encoder(encoder).name
        identity = repr((_RECIPE, dataset.fingerprint, self.split, self.pace, settings.seed, reader, words))
        self._kept = folder / ".work" / hashlib.sha256(identity.encode()).hexdigest()[:16]
        try:
            self._kept.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OwlError(f"The folder {folder} can't be used: {error.strerror}. Choose another.") from error

    def once(self, name: str, work: Callable[[], T]) -> T:
        """Return what `work` returned the first time, which must be plain JSON, and drop its checkpoint."""
        path = self._kept / f"{name}.json"
        if not path.exists():
            write_whole(path, json.dumps(work()).encode())
            self._checkpoint(name).unlink(missing_ok=True)
        return cast(T, json.loads(path.read_text()))

    def run(self, name: str, schedule: Schedule, number: int, monitor: Monitor) -> Run:
        return Run(schedule, self._settings.seed * 1000 + number, monitor, self._checkpoint(name))

    def publish(self, rows: Sequence[Sequence[object]], keys: list[str]) -> pd.DataFrame:
        results = pd.DataFrame(rows, columns=[*keys, "weighted_f1", "macro_f1"]).round(2)
        write_csv(results, self._folder / RESULTS_FILE, verbatim=True)
        return results

    @cached_property
    def lexicon(self) -> Lexicon:
        texts, _ = self.dataset.rows(self.dataset.classes)
        return Lexicon.of(texts, Path(self._settings.glove) if self._settings.glove else None)

    @cached_property
    def encoder(self) -> Encoder:
        if self._encoder_kind != "bilstm":
            return load_encoder(self._encoder_kind)
        path = self._kept / "encoder.safetensors"
        if not path.exists():
            texts, labels = self.dataset.rows(self.split.encoder)
            run = self.run("encoder", self.pace.text_networks, 0, self._training_encoder)
            numbers = np.unique(labels, return_inverse=True)[1]
            trained = train_encoder(self.lexicon, texts, numbers, self.pace.width, run)
            write_whole(path, safetensors.numpy.save(trained.tensors))
            self._checkpoint("encoder").unlink(missing_ok=True)
        return BiLSTM(safetensors.numpy.load(path.read_bytes()))

    @cached_property
    def meta(self) -> Corpus:
        rows = self.dataset.rows(self.split.meta)
        return Corpus.encoded(self.encoder, *rows, self._encoding.progress)

    @cached_property
    def validation(self) -> Corpus:
        return Corpus.encoded(self.encoder, *self.dataset.rows(self.split.validation))

    def test(self, encoder: Encoder) -> Corpus:
        return Corpus.encoded(encoder, *self.dataset.rows(self.split.test))

    def matcher(self, kind: MatcherKind, name: str, k: int, n: int, number: int, monitor: Monitor) -> Matcher:
        if kind == "paper":
            return self.paper_matcher(name, paper.Variant(k, n), number, monitor)
        return self._context_matcher(name, k, n, number, monitor)

    def paper_matcher(self, name: str, variant: paper.Variant, number: int, monitor: Monitor) -> PaperMatcher:
        run = self.run(name, self.pace.meta_classifier, number, monitor)
        return PaperMatcher(
            variant.k, paper.train(*self._pairs, variant, self.pace.width, run), self.encoder.full_scale
        )

    @cached_property
    def _pairs(self) -> tuple[Pairs, Pairs]:
        def of(corpus: Corpus, n: int) -> Pairs:
            return Pairs.of(corpus, self.encoder.full_scale(corpus.vectors), self._largest.k, n)

        return of(self.meta, self._largest.n), of(self.validation, 1)

    def _context_matcher(self, name: str, k: int, n: int, number: int, monitor: Monitor) -> ContextMatcher:
        drawing, training = monitor.stages({"episodes": 2, "training": 1})
        if k not in self._cases:  # They depend on k alone. Only the latest are kept, since they are large.
            self._cases = {k: self._draw_cases(k, drawing)}
        return context.train(*self._cases[k], n, self.run(name, context.SCHEDULE, number, training))

    def _draw_cases(self, k: int, monitor: Monitor) -> tuple[context.Cases, context.Cases]:
        training, validation = (
            Episodes(self.encoder, [c], [1], self._settings.seed) for c in (self.meta, self.validation)
        )
        count, background = self.pace.episodes, training.background
        return (
            context.Cases.of(monitor.counting(islice(training, count), count), k, background),
            context.Cases.of(islice(validation, count // 5), k, background),
        )

    def _checkpoint(self, name: str) -> Path:
        return self._kept / f"{name}.checkpoint"
