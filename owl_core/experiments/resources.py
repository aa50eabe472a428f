"""The encoder, the encoded texts and the trained networks of one experiment. This needs torch."""

import copy
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from owl_core.encoders import BiLSTM, Encoder, load_encoder
from owl_core.errors import OwlError
from owl_core.experiments.cells import Folder
from owl_core.experiments.datasets import Dataset
from owl_core.experiments.settings import PACES, EncoderKind, MatcherKind, Settings
from owl_core.matchers import Matcher, PaperMatcher
from owl_core.training import context, doc, paper
from owl_core.training.corpus import Corpus
from owl_core.training.episodes import Episodes
from owl_core.training.layers import Lexicon
from owl_core.training.paper import Pairs, train_encoder
from owl_core.training.run import Monitor, Run, Schedule, Variant
from owl_core.utils.files import write_whole
from owl_core.utils.types import Floats, Ints

_RECIPE = 5  # Raise this when a change to a network, or to the shipped weights, makes kept work stale.


class Resources:
    """The data and models that an experiment's cells share.

    Each is computed when it is first needed, so running a finished experiment again trains nothing.
    """

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        encoder: EncoderKind,
        largest: Variant,
        folder: Path,
        monitor: Monitor,
    ) -> None:
        """`largest` holds the largest k and n that will be asked for. `monitor` gets the progress of encoding."""
        self.dataset, self.split, self.pace = dataset, settings.split(dataset), PACES[settings.pace]
        self._seed, self._encoder_kind, self._largest = settings.seed, encoder, largest
        self._training_encoder, self._encoding = monitor.stages({"encoder": 20 * (encoder == "bilstm"), "encoding": 1})
        self._cases: dict[int, tuple[context.Cases, context.Cases]] = {}
        self._tests: dict[str, Corpus] = {}
        self._glove = glove = Path(settings.glove) if settings.glove else None
        words = (str(glove), glove.stat().st_mtime_ns) if glove and glove.exists() else None
        self._encoder_name = encoder if encoder == "bilstm" else load_encoder(encoder).name
        identity = repr((_RECIPE, dataset.fingerprint, self.split, self.pace, settings.seed, self._encoder_name, words))
        self.folder: Folder | None = Folder(folder, identity)

    def portable(self) -> Self:
        """Return a copy that uses no local file, to send to another machine. Call this before any cell runs."""
        copied = copy.copy(self)
        if self._encoder_kind == "bilstm":
            copied.encoder, copied.lexicon = self.encoder, self.lexicon
        copied.folder, copied._training_encoder, copied._encoding = None, Monitor(), Monitor()
        return copied

    def run(self, name: str, schedule: Schedule, number: int, monitor: Monitor) -> Run:
        """Return the schedule, seed and checkpoint for the network `name`, in the repeat with this `number`."""
        checkpoint = self.folder.checkpoint(name) if self.folder else None
        return Run(schedule, self._seed * 1000 + number, monitor, checkpoint)

    @cached_property
    def lexicon(self) -> Lexicon:
        texts, _ = self.dataset.rows(self.dataset.classes)
        return Lexicon.of(texts, self._glove)

    @cached_property
    def encoder(self) -> Encoder:
        """The pretrained encoder, or a BiLSTM that is trained on classes of its own and kept in the folder."""
        if self._encoder_kind != "bilstm":
            if (pretrained := load_encoder(self._encoder_kind)).name != self._encoder_name:
                raise OwlError(f"The encoder “{self._encoder_kind}” is another model here. Use the same one.")
            return pretrained
        assert self.folder, "a portable copy brings its BiLSTM"
        path = self.folder.encoder
        if not path.exists():
            texts, labels = self.dataset.rows(self.split.encoder)
            run = self.run("encoder", self.pace.text_networks, 0, self._training_encoder)
            numbers = np.unique(labels, return_inverse=True)[1]
            trained = train_encoder(self.lexicon, texts, numbers, self.pace.width, run)
            write_whole(path, safetensors.numpy.save(trained.tensors))
            self.folder.checkpoint("encoder").unlink(missing_ok=True)
        return BiLSTM(safetensors.numpy.load(path.read_bytes()))

    @cached_property
    def meta(self) -> Corpus:
        return Corpus.encoded(self.encoder, *self.dataset.rows(self.split.meta), self._encoding.progress)

    @cached_property
    def validation(self) -> Corpus:
        return Corpus.encoded(self.encoder, *self.dataset.rows(self.split.validation))

    def test(self, encoder: Encoder) -> Corpus:
        """Return the test classes as this encoder reads them. A matcher to compare with may bring another one."""
        if encoder.name not in self._tests:
            self._tests[encoder.name] = Corpus.encoded(encoder, *self.dataset.rows(self.split.test))
        return self._tests[encoder.name]

    def matcher(self, kind: MatcherKind, name: str, k: int, n: int, number: int, monitor: Monitor) -> Matcher:
        if kind == "paper":
            return self.paper_matcher(name, Variant(k, n), number, monitor)
        drawing, training = monitor.stages({"episodes": 2, "training": 1})
        if k not in self._cases:  # They depend on k alone. Only the latest are kept, since they are large.
            self._cases = {k: self._draw_cases(k, drawing)}
        return context.train(*self._cases[k], n, self.run(name, context.SCHEDULE, number, training))

    def paper_matcher(self, name: str, variant: Variant, number: int, monitor: Monitor) -> PaperMatcher:
        run = self.run(name, self.pace.meta_classifier, number, monitor)
        return PaperMatcher(
            variant.k, paper.train(*self._pairs, variant, self.pace.width, run), self.encoder.full_scale
        )

    def train_doc(self, kind: doc.Kind, rows: Ints, labels: Ints, run: Run) -> tuple[Floats, Floats]:
        """Train DOC on the first `len(labels)` of these test rows.

        Return its probabilities for the other rows, and each class's Gaussian threshold.
        """
        texts, vectors = self.test(self.encoder).queries(rows)
        encoded = self.encoder.full_scale(vectors)
        chances = doc.probabilities(kind, self.lexicon, texts, encoded, labels, self.pace.width, run)
        return chances[len(labels) :], doc.gaussian_thresholds(chances[: len(labels)], labels)

    @cached_property
    def _pairs(self) -> tuple[Pairs, Pairs]:
        def of(corpus: Corpus, n: int) -> Pairs:
            return Pairs.of(corpus, self.encoder.full_scale(corpus.vectors), self._largest.k, n)

        return of(self.meta, self._largest.n), of(self.validation, 1)

    def _draw_cases(self, k: int, monitor: Monitor) -> tuple[context.Cases, context.Cases]:
        training, validation = (Episodes(self.encoder, [c], [1], self._seed) for c in (self.meta, self.validation))
        count, background = self.pace.episodes, training.background
        return (
            context.Cases.of(monitor.counting(islice(training, count), count), k, background),
            context.Cases.of(islice(validation, count // 5), k, background),
        )
