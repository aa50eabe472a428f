"""The library's entry point. `Classifier`'s methods check their arguments and call the package that does the work."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from owl_core import opening
from owl_core.decision.agreement import Agreement, agreement
from owl_core.decision.explanation import Explanation, WordEffect, explain, word_effects
from owl_core.decision.judge import Judge
from owl_core.discovery import inbox as inboxes
from owl_core.discovery.inbox import Impact, Inbox
from owl_core.discovery.proposals import Proposal, propose
from owl_core.encoders import Encoder, validated_vectors
from owl_core.errors import OwlError
from owl_core.evaluation.health import Health, check
from owl_core.evaluation.threshold import PrecisionCurve
from owl_core.model import encoder_of, model_of, shipped_for, use_encoder, use_model
from owl_core.results import AddReport, Change, Decision, Example, Prediction, Sentiment, Share, Traces
from owl_core.review import older_texts
from owl_core.review.suggestions import suggest
from owl_core.utils.files import write_new
from owl_core.utils.text import alike_names, as_strings, as_texts
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Labels, Progress
from owl_core.workspace import Rows, StaleError, Store, adding, edits, forgetting, history, kept, masked_copy
from owl_core.workspace.labels import Proposed
from owl_core.workspace.sentiments import Polarities, SentimentLabel, sentiment_labels

if TYPE_CHECKING:
    from pandas import DataFrame

    from owl_core.evaluation.evaluation import Evaluation
    from owl_core.reporting.census import Census
    from owl_core.review.comparison import Comparison
    from owl_core.review.kept_file import KeptFile, KeptFiles

__all__ = ["Classifier", "inbox_of", "store_of"]


class Classifier:
    """Sorts texts into the classes of a workspace, and rejects those that fit none.

    Each change is all or nothing, saved as it is made, and can be undone. One classifier may be shared between
    threads, and it sees the changes that other processes make to its workspace.
    """

    def __init__(self, encoder: str | Path | None = None, *, multi_label: bool = False) -> None:
        """Start an empty workspace in memory. `encoder` is a preset, or a folder with a preset's files.

        If no encoder is named, OWL uses `fast`, or `multilingual` if the first examples aren't English.
        """
        self._store = opening.in_memory(encoder, multi_label)

    @classmethod
    def open(
        cls,
        path: str | Path,
        encoder: str | Path | None = None,
        *,
        create: bool = True,
        source: str = "library",
        multi_label: bool = False,
    ) -> Self:
        """Open a workspace file, and create it if it is missing, unless `create` is false.

        The history records `source` as the origin of each change. With `multi_label`, a new file allows several
        classes for a text, and an existing file that doesn't is refused.
        """
        return cls._on(opening.on_disk(Path(path).expanduser(), encoder, multi_label, create), source)

    @classmethod
    def load(cls, path: str | Path, earlier: "Classifier | None" = None, *, source: str = "library") -> Self:
        """Open a workspace file and read all of it into memory, so that classifying never has to read it again.

        If it is the workspace that was loaded as `earlier`, only what has changed since is read.
        """
        known = earlier._store.snapshot() if earlier else None
        return cls._on(opening.read_whole(Path(path).expanduser(), known), source)

    @classmethod
    def from_bytes(cls, contents: bytes) -> Self:
        """Open what `to_bytes` or `backup_bytes` returned, in memory."""
        return cls._on(opening.from_bytes(contents))

    @classmethod
    def _on(cls, store: Store, source: str = "library") -> Self:
        classifier = cls.__new__(cls)
        classifier._store, store.source = store, source
        return classifier

    def frozen(self, revision: int | None = None) -> Self:
        """Return a read-only view that keeps the present classes and settings, whatever changes later.

        With `revision`, it has those of an earlier point: a change's `id` is just after it, and one less just before.
        """
        return self._on(self._store.frozen(revision), self._store.source)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # What is in the workspace

    @property
    def path(self) -> Path | None:
        """The workspace's file, or None if it is in memory only."""
        return self._store.path

    @property
    def revision(self) -> int:
        """A number that grows with every change, undo and redo, whoever made it."""
        return self._store.snapshot().revision

    @property
    def encoder(self) -> Encoder:
        return self._judge().model.encoder

    @property
    def trained_model(self) -> bytes | None:
        """The contents of the trained model's file, or None if the workspace uses the matcher that ships with OWL."""
        return self._store.snapshot().model

    @property
    def threshold(self) -> float:
        """A text is rejected when no class's probability is above this. Setting it is a change like any other."""
        return self._store.snapshot().settings.threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        self.change_settings(threshold=value)

    @property
    def unknown_share(self) -> float | None:
        """The share of texts that are expected to have no class. Set it to a number, "few", "about half" or "most"."""
        return self._store.snapshot().settings.unknown_share

    @unknown_share.setter
    def unknown_share(self, value: float | str | None) -> None:
        self.change_settings(unknown_share=value)

    def change_settings(self, **settings: float | str | None) -> None:
        """Set `threshold` and `unknown_share` in one change."""
        edits.change_settings(self._store, settings)

    @property
    def multi_label(self) -> bool:
        """Whether a text may have several classes. This can be switched off only while no text has several."""
        return self._store.snapshot().settings.multi_label

    @multi_label.setter
    def multi_label(self, value: bool) -> None:
        edits.set_multi_label(self._store, bool(value))

    @property
    def sentiment(self) -> bool:
        """Whether results and reports give the sentiment of each class. `use_sentiment` switches it."""
        return self._store.snapshot().settings.sentiment

    @property
    def classes(self) -> list[str]:
        """The class names, sorted."""
        return list(self.class_sizes)

    @property
    def class_sizes(self) -> dict[str, int]:
        """The number of examples in each class. A class that has only a name or a description has 0."""
        return {seen.name: seen.examples for seen in self._store.snapshot().memory.classes}

    @property
    def guess_counts(self) -> dict[str, int]:
        """The number of examples in each class that are guesses, which nobody has checked. Zeros are left out."""
        state = self._store.snapshot()
        guesses = state.guesses.digests
        return {seen.name: len(guesses[seen.id]) for seen in state.memory.classes if seen.id in guesses}

    def assistant_agreement(self) -> Agreement | None:
        """Tell how well the assistant agrees with the checks. Return None if it has labelled nothing."""
        return agreement(self._store.snapshot())

    @property
    def descriptions(self) -> dict[str, str]:
        """The description of each class that has one."""
        return {seen.name: seen.description for seen in self._store.snapshot().memory.classes if seen.description}

    def class_like(self, name: str) -> str | None:
        """Return the class whose name differs from a new name only in letter case, spacing or a final `.0`, if any."""
        classes = self.classes
        return alike_names([*classes, name], new={name}.difference(classes)).get(name)

    def examples(self, label: str | None = None, *, containing: str = "") -> list[Example]:
        """Return the examples of one class or of all, oldest first. `containing` ignores letter case."""
        return self._store.snapshot().examples(label, containing)

    # Classifying

    def predict(
        self, texts: Iterable[str], vectors: ArrayLike | None = None, *, progress: Progress | None = None
    ) -> list[Prediction]:
        """Answer each text with a class or a rejection. `vectors` skips the encoder."""
        texts, judge = as_texts(texts), self._judge()
        queries = _given(judge.model.encoder, texts, vectors)
        try:
            return judge.predict(texts, queries, progress)
        except StaleError:
            return self._judge().predict(texts, queries, progress)

    def probabilities(self, texts: Iterable[str], vectors: ArrayLike | None = None) -> Floats:
        """Return the probabilities as an array of `texts × classes`, with its columns in the order of `classes`.

        Only the classes nearest to a text are scored, so the others may get zero.
        """
        judge, texts, queries = self._asked(texts, vectors)
        judge.require_classes()
        return judge.probabilities(texts, queries)

    def explain(
        self, text: str, *, among: Iterable[str] | None = None, top: int | None = None, including: Iterable[str] = ()
    ) -> Explanation:
        """Classify one text, and return the reason with each class's probability and nearest examples.

        `among` asks what the answer would be if only those classes existed. Nothing is saved. Among thousands of
        classes, `top` saves time by scoring only about that many of the nearest, and those that `including` names.
        """
        [text], judge = as_texts([text]), self._judge()
        judge.require_classes()
        if among is not None:
            judge = judge.with_memory(judge.memory.only(as_strings(among, "classes")))
        return explain(judge, text, top, as_strings(including, "classes"))

    def word_effects(self, text: str, label: str | None = None) -> list[WordEffect]:
        """Tell which words pull a text toward a class, by default its likeliest, and which away."""
        return word_effects(self._judge(), as_texts([text])[0], label)

    def sentiments(
        self, texts: Iterable[str], labels: Iterable[Labels] | None = None, *, progress: Progress | None = None
    ) -> list[dict[str, Sentiment]]:
        """Tell whether each text praises or faults each of its classes: those in `labels`, or else the predicted ones.

        The first call downloads the sentiment model, unless it is on this machine already.
        """
        from owl_core.sentiment import SentimentModel

        texts, state = as_texts(texts), self._store.snapshot()
        given = [each.labels for each in Judge.of(state).predict(texts)] if labels is None else labels
        return SentimentModel.of(state).read(texts, given, progress)

    # Reporting

    def shares(self, texts: Iterable[str], vectors: ArrayLike | None = None) -> dict[str | None, Share]:
        """Estimate the share of the texts that belongs to each class, corrected for the classifier's errors.

        The key None holds the share that belongs to no class.
        """
        return self.census(texts, vectors).shares()

    def census(
        self,
        texts: Iterable[str],
        vectors: ArrayLike | None = None,
        decisions: Mapping[int, Decision] | None = None,
        *,
        progress: Progress | None = None,
    ) -> "Census":
        """Classify texts once, and return an object that estimates the shares of any subset of them.

        `decisions` maps a text's position to the label that a person gave it, which is taken as certain.
        """
        from owl_core.reporting.counting import census_of_texts  # Here, since it loads pandas.

        return census_of_texts(*self._asked(texts, vectors, progress), decisions or {}, progress)

    # Kept files

    @lazy
    def files(self) -> "KeptFiles":
        """The kept files by name, oldest first."""
        from owl_core.review.kept_file import KeptFiles  # Here, since it loads pandas.

        return KeptFiles(self._store)

    def keep(
        self,
        table: "DataFrame",
        name: str,
        text_column: str | Sequence[str] = (),
        vectors: ArrayLike | None = None,
        *,
        progress: Progress | None = None,
    ) -> "KeptFile":
        """Keep a table in the workspace, to review and report on. This isn't in the history and can't be undone.

        A workspace with no examples switches to the multilingual encoder if the texts need it, unless given `vectors`.
        """
        return self.files.keep(table, name, text_column, vectors, progress)

    def suggest(self, texts: Iterable[str], count: int, vectors: ArrayLike | None = None) -> list[int]:
        """Return the positions of the texts that are most worth labelling, best first. It works with no classes."""
        return suggest(*self._asked(texts, vectors), count)

    # From rejected texts to new classes

    @property
    def inbox(self) -> list[str]:
        """The collected texts and the kept files' rows that are rejected now, and that nobody has dealt with."""
        return list(inbox_of(self).texts)

    def collect(self, texts: Iterable[str], vectors: ArrayLike | None = None) -> int:
        """Put those of the texts that are rejected in the inbox, and return how many were new to it."""
        return inboxes.collect(self._store, *self._asked(texts, vectors))

    def dismiss(self, texts: Iterable[str] | None = None) -> None:
        """Take texts out of the inbox, by default all. Neither `collect` nor a kept file brings them back."""
        inboxes.dismiss(self._store, inbox_of(self), None if texts is None else as_texts(texts))

    def discover(
        self, texts: Iterable[str] | None = None, vectors: ArrayLike | None = None, *, groups: int | None = None
    ) -> list[Proposal]:
        """Group texts, by default those in `inbox`, and return a proposed class for each group, best first.

        This works in an empty workspace too. `groups` asks for about that many. To accept a proposal, `add` its texts.
        """
        if texts is None:
            inbox = inbox_of(self)
            texts, vectors = inbox.texts, inbox.vectors
        return propose(*self._asked(texts, vectors), groups)

    def impact(self, texts: Iterable[str], label: str) -> Impact:
        """Preview how adding texts to a new or existing class would change the answers for other texts."""
        inbox = inbox_of(self, inboxes.SAMPLE, fresh=False)
        [label] = as_strings([label], "labels")
        return inboxes.impact(self._store.snapshot(), inbox, as_texts(texts), label, self._kept_files())

    @property
    def counter_examples(self) -> list[str]:
        """The texts that were confirmed as belonging to no class, oldest first."""
        return list(self._store.snapshot().counter_examples.texts)

    def add_counter_examples(self, texts: Iterable[str], vectors: ArrayLike | None = None) -> None:
        """Confirm that texts belong to no class, which helps to reject texts like them."""
        texts, encoder = as_texts(texts), self.encoder
        rows = Rows(texts, [()] * len(texts), ["person"] * len(texts), move=True)
        adding.add(self._store, encoder, rows, _given(encoder, texts, vectors))

    def remove_counter_examples(self, texts: Iterable[str]) -> None:
        edits.remove_counter_examples(self._store, as_texts(texts))

    # Texts that are older than a class, in a multi-label workspace

    @property
    def unchecked_counts(self) -> dict[str, int]:
        """The number of stored texts that were never checked for each class, largest first. Zeros are left out."""
        return older_texts.counts(self._store.snapshot())

    def unchecked(self, label: str) -> dict[str, float]:
        """Return the stored texts that were never checked for a class, with its probability, likeliest first."""
        return older_texts.unchecked(self._store.snapshot(), label)

    def confirm(self, label: str, having: Iterable[str], lacking: Iterable[str] = ()) -> AddReport:
        """Record that the texts in `having` have a class and those in `lacking` don't. Their other classes stay."""
        return older_texts.confirm(self._store, label, as_texts(having), as_texts(lacking))

    # Checking the classes

    def health(self, *, progress: Progress | None = None) -> Health:
        """Find weak classes, confused pairs and doubtful examples, by leaving each example out in turn."""
        return check(self._judge(), progress)

    def threshold_for(self, precision: float, *, progress: Progress | None = None) -> float:
        """Return the lowest threshold at which this share of the accepted texts should be right. Nothing is saved.

        A threshold under 0.5 is returned only if there are counter-examples to test it on. If no threshold reaches the
        precision, the result is one that accepts almost nothing. `held_out().target(precision)` has the details.
        """
        return self.held_out(progress=progress).target(precision).threshold

    def held_out(self, *, progress: Progress | None = None) -> PrecisionCurve:
        """Classify the stored texts as if they were new. The result's `target(precision)` gives a threshold."""
        judge = self._judge()
        return PrecisionCurve.of(judge, progress, self.files.recent_rows(judge.model.encoder))

    def evaluate(
        self,
        texts: Iterable[str],
        labels: Iterable[Labels],
        vectors: ArrayLike | None = None,
        *,
        progress: Progress | None = None,
    ) -> "Evaluation":
        """Measure the answers on labelled texts. A text whose label isn't one of the classes should be rejected."""
        from owl_core.evaluation import evaluating

        texts, state = as_texts(texts), self._store.snapshot()
        return evaluating.on_labelled(state, texts, labels, _given(model_of(state).encoder, texts, vectors), progress)

    def evaluate_hiding(self, labels: Iterable[str], *, progress: Progress | None = None) -> "Evaluation":
        """Measure the answers on the stored examples, as if these classes didn't exist. Nothing is saved."""
        from owl_core.evaluation import evaluating

        return evaluating.hiding(self._store.snapshot(), as_strings(labels, "classes"), progress)

    def compare(
        self,
        before: "Classifier",
        texts: "KeptFile | Iterable[str]",
        labels: Iterable[Labels] | None = None,
        *,
        progress: Progress | None = None,
    ) -> "Comparison":
        """Compare the answers with those of `before`, which is another classifier or `frozen(revision)`.

        The result lists the rows that differ and, where labels are known, tells which of the two is right more often.
        """
        from owl_core.review.comparison import compare

        return compare(before._store.snapshot(), self._store.snapshot(), texts, labels, progress)

    def emerging(
        self,
        texts: Iterable[str],
        earlier: Iterable[str],
        vectors: ArrayLike | None = None,
        earlier_vectors: ArrayLike | None = None,
    ) -> list[Proposal]:
        """Propose a class for each subject of `texts` that `earlier` lacks, surest first. Usually there are none."""
        from owl_core.discovery.emerging import emerging

        earlier, (judge, texts, new) = as_texts(earlier), self._asked(texts, vectors)
        return emerging(judge, texts, new, earlier, judge.model.encoder.vectors_of(earlier, earlier_vectors))

    def map(self) -> "DataFrame":
        """Place the examples and the inbox on a plane, with similar texts close together.

        The table has the columns `text`, `label`, `x` and `y`. A text of the inbox has no label.
        """
        return inboxes.text_map(inbox_of(self, inboxes.SAMPLE, fresh=False))

    # Changing the classes

    def preview(
        self,
        texts: Iterable[str],
        labels: Iterable[Labels],
        *,
        descriptions: Mapping[str, str] | None = None,
        move: bool = False,
        unchecked: Iterable[Iterable[str]] | None = None,
        proposed: Proposed | Iterable[Proposed] = False,
        sentiments: Iterable[SentimentLabel] = (),
    ) -> AddReport:
        """Report what `add` would do, changing and encoding nothing."""
        rows = Rows.validated(
            texts,
            labels,
            self.multi_label,
            descriptions=descriptions,
            move=move,
            unchecked=unchecked,
            proposed=proposed,
            sentiments=sentiments,
        )
        return rows.plan(self._store.snapshot())[1]

    def add(
        self,
        texts: Iterable[str],
        labels: Iterable[Labels],
        vectors: ArrayLike | None = None,
        *,
        descriptions: Mapping[str, str] | None = None,
        move: bool = False,
        unchecked: Iterable[Iterable[str]] | None = None,
        proposed: Proposed | Iterable[Proposed] = False,
        sentiments: Iterable[SentimentLabel] = (),
        by_hand: bool = False,
        progress: Progress | None = None,
    ) -> AddReport:
        """Add examples to new or existing classes. `vectors` skips the encoder.

        The encoder and the matcher aren't trained again. Where classes overlap or a text may have several, OWL fits
        ridge regressions and a few weights to the examples by itself.

        `descriptions` describes classes, which need no examples. With `move`, a stored text leaves the classes that
        these rows don't give it. The same change switches to `encoder_for` these texts, unless `vectors` are given.
        Rows that repeat a text vote on its classes. `proposed` marks all the labels, or each one, as a guess that
        nobody has checked, and the value "assistant" as a language model's guess. A guess never replaces a checked
        label, and gives way to one. `by_hand` records that a person chose the checked labels one by one. Otherwise
        they are recorded as coming from a file.

        The label `[]` makes a counter-example. In a multi-label workspace a text has a list of labels, and counts
        as checked for every class of the workspace, except those that `unchecked` lists for it.
        `sentiments` are those of a file of examples, as `tables.read_examples` gives them.
        """
        rows = Rows.validated(
            texts,
            labels,
            self.multi_label,
            descriptions=descriptions,
            move=move,
            unchecked=unchecked,
            proposed=proposed,
            sentiments=sentiments,
            source="person" if by_hand else "file",
        )
        return adding.encode_and_add(self._store, lambda: self.encoder, rows, vectors, progress)

    def encoder_for(self, texts: Iterable[str], labels: Iterable[Labels | None]) -> str:
        """Name the encoder that the workspace would have after adding these examples. Nothing is downloaded."""
        return adding.encoder_for(self._store, texts, labels)

    def describe_class(self, label: str, description: str | None = None) -> None:
        """Set a class's description, or erase it with "". If the class is new, it is created with no examples."""
        [label], words = as_strings([label], "labels"), None if description is None else as_texts([description])[0]
        edits.describe_class(self._store, self.encoder, label, words)

    def add_frame(self, frame: Mapping[str, str]) -> AddReport:
        """Add the classes of a code frame in one change. `frame` maps each name to a description, which may be empty.

        Existing classes keep their examples, and their description unless the frame gives another.
        """
        return self.add([], [], descriptions=frame)

    def remove_class(self, label: str) -> None:
        """Remove a class. Its texts are removed too, unless they also have another class."""
        edits.remove_class(self._store, label)

    def rename_class(self, label: str, new_label: str) -> None:
        edits.rename_class(self._store, self.encoder, label, *as_strings([new_label], "labels"))

    def merge_classes(self, labels: Iterable[str], into: str) -> None:
        """Move every example of `labels` to the class `into`, which may be new."""
        edits.merge_classes(self._store, self.encoder, as_strings(labels, "labels"), *as_strings([into], "labels"))

    def remove_examples(self, ids: Iterable[int]) -> None:
        """Remove examples by id. A class goes with its last example, unless it is described or in a frame."""
        edits.remove_examples(self._store, ids)

    def move_examples(self, ids: Iterable[int], into: str) -> None:
        """Move examples to the class `into`, which may be new."""
        edits.move_examples(self._store, self.encoder, ids, *as_strings([into], "labels"))

    def confirm_examples(self, ids: Iterable[int]) -> None:
        """Say that these examples are in the right class, so that the guesses among them become checked."""
        edits.confirm_examples(self._store, self.encoder, ids)

    def edit_example(self, id: int, text: str) -> None:
        edits.edit_example(self._store, self.encoder, id, *as_texts([text]))

    def label_sentiments(self, texts: Iterable[str], polarities: Iterable[Polarities], *, picked: bool = False) -> int:
        """Record what each text thinks of some classes, as in `[{"Staff": "positive"}]`, and return how many are new.

        The newest label wins, and None withdraws one. The texts don't become examples of those classes.
        `picked` says that only wrong answers are being corrected, so the labels are no fair sample of the errors.
        """
        return edits.label_sentiments(self._store, sentiment_labels(as_texts(texts), polarities, picked))

    def use_sentiment(self, on: bool = True, *, progress: Progress | None = None) -> None:
        """Switch sentiment on or off for the workspace. Switching it on downloads the model, if it isn't there yet."""
        if on:
            from owl_core.sentiment import load_network

            load_network(progress)
        edits.set_sentiment(self._store, bool(on))

    def use_encoder(self, preset: str, *, progress: Progress | None = None) -> None:
        """Switch to a preset and its shipped matcher. Every stored text is encoded again."""
        use_encoder(self._store, preset, progress)

    def use_model(self, model: str | Path | bytes | None, *, progress: Progress | None = None) -> None:
        """Switch to a model that `owl train` wrote, or with None back to the shipped matcher and the earlier encoder.

        The model is stored in the workspace. If it has another encoder, every stored text is encoded again.
        """
        use_model(self._store, model, progress)

    # History and copies

    @property
    def history(self) -> list[Change]:
        """The changes that can be undone, newest first."""
        return history.in_effect(self._store)

    @property
    def undone(self) -> list[Change]:
        """The changes that can be redone, the last undone first."""
        return history.undone(self._store)

    def undo(self, change: Change | None = None) -> Change:
        """Take back the newest change, and return it. Given `change`, refuse if that is no longer the newest.

        So that nobody undoes another's work by mistake, it also refuses if somebody else has made a change after this
        classifier's last one, until `history` has been read again.
        """
        return history.undo(self._store, change)

    def redo(self, change: Change | None = None) -> Change:
        """Make the last undone change again, or another of `undone`, and return it.

        If other changes have been made since, they stay, and only the texts that it had added are brought back.
        """
        return history.redo(self._store, self.encoder, change)

    def watching(self, by: str | None = None) -> AbstractContextManager[list[Change]]:
        """Return a context manager whose list records the changes that this thread makes inside the `with` block.

        The history names `by` as their user, or by default the account that runs the program.
        """
        return self._store.watching(by)

    def clear_history(self) -> None:
        """Forget every change, so that removed texts leave the file for good. This can't be undone."""
        inboxes.drop_hidden(self._store)
        self._store.clear_history()

    def traces(self, text: str) -> Traces:
        """Find everything that `forget` would erase, in any letter case. Nothing is changed."""
        return forgetting.preview(self._store, text)

    def forget(self, text: str, shown: Traces | None = None, *, most: bool = False) -> Traces:
        """Erase everything that contains a text, also from the kept files and the history, and return what that was.

        This can't be undone. It refuses if what would go differs from the `traces` that were `shown`, and also if
        that is most of the workspace, unless `most` is true.
        """
        from owl_core.sentiment import clear_caches

        try:
            return forgetting.forget(self._store, encoder_of, text, shown, most=most)
        finally:  # The text may be erased even if compacting the file then fails.
            clear_caches()

    def export(self) -> "DataFrame":
        """Return the classes with their examples, as a table that `tables.read_examples` reads back."""
        from owl_core.tables.exporting import exported

        return exported(self._store.snapshot())

    def export_frame(self) -> "DataFrame":
        """Return the classes and their descriptions, without examples, as a table that `tables.read_frame` reads."""
        from owl_core.tables.frames import frame_table

        return frame_table({seen.name: seen.description or "" for seen in self._store.snapshot().memory.classes})

    def to_bytes(self, *, files: bool = False, masked: bool = False) -> bytes:
        """Return a copy to share, as the contents of a file. It has no history and no removed texts.

        The kept files, with their decisions and reviewers' names, are included only with `files=True`. With `masked`,
        the copy is built afresh from texts whose personal details are masked, and has no inbox or trained model.
        """
        with self._copy_to_share(files, masked) as copy:
            return copy.read_bytes()

    def save_copy(self, path: str | Path, *, files: bool = False, masked: bool = False) -> None:
        """Write `to_bytes` to a new file. An existing file is never replaced."""
        with self._copy_to_share(files, masked) as copy, copy.open("rb") as contents:
            write_new(Path(path).expanduser(), contents)

    def backup_bytes(self) -> bytes:
        """Return a backup, as the contents of a file. It has everything: kept files, decisions and the history."""
        with self._store.backed_up() as backup:
            return backup.read_bytes()

    def save_backup(self, path: str | Path) -> None:
        """Write `backup_bytes` to a new file. An existing file is never replaced."""
        with self._store.backed_up() as backup, backup.open("rb") as contents:
            write_new(Path(path).expanduser(), contents)

    def _copy_to_share(self, files: bool, masked: bool) -> AbstractContextManager[Path]:
        if not masked:
            return self._store.exported(inboxes.hidden(self._store), files=files)
        if files:
            raise OwlError("A masked copy can't include the kept files. Leave out `files` or `masked`.")
        return masked_copy.exported(self._store, shipped_for(self._store.snapshot()).encoder, encoder_of)

    def _kept_files(self) -> "list[KeptFile]":
        with self._store.reading() as connection:
            return list(self.files.values()) if kept.entries(connection) else []

    def _judge(self) -> Judge:
        return Judge.of(self._store.snapshot())

    def _asked(
        self, texts: Iterable[str], vectors: ArrayLike | None, progress: Progress | None = None
    ) -> tuple[Judge, list[str], Floats]:
        """Return the present judge, with the validated texts and their vectors."""
        texts, judge = as_texts(texts), self._judge()
        return judge, texts, judge.model.encoder.vectors_of(texts, vectors, progress)


def store_of(classifier: Classifier) -> Store:
    """Return a classifier's store. This is for OWL's own packages and tests, and isn't part of the public API."""
    return classifier._store


def inbox_of(classifier: Classifier, most: int | None = None, *, fresh: bool = True) -> Inbox:
    """Return a classifier's inbox with its vectors, or a sample of `most` texts. Like `store_of`, this isn't public.

    With `fresh=False`, the kept files' latest stored answers are used, which is quick but may be out of date.
    """
    return inboxes.read(classifier._store, classifier._kept_files(), most, fresh)


def _given(encoder: Encoder, texts: Sequence[str], vectors: ArrayLike | None) -> Floats | None:
    return None if vectors is None else validated_vectors(vectors, len(texts), encoder)
