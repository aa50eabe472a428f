"""Building a workspace from the masked texts of another.

Nothing is copied and then cleaned. The new workspace starts empty and is given only masked texts with their labels, so
its vectors, digests, statistics and fit can't hold anything of the originals.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from owl_core.encoders import Encoder
from owl_core.preparation import mask
from owl_core.preparation.masking import excerpt
from owl_core.utils.limits import CLASS_NAME_CHARACTERS
from owl_core.workspace import adding, file, recording
from owl_core.workspace.labels import GUESS, Rows, Source, stored_labels
from owl_core.workspace.migrations import EncoderOf
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import LIVE_AT
from owl_core.workspace.sentiments import SentimentLabel
from owl_core.workspace.store import Store

_LABELS = f"""
    SELECT digest, text, class_id, source FROM examples WHERE {LIVE_AT}
    UNION ALL SELECT digest, text, NULL, source FROM counter_examples WHERE {LIVE_AT}
"""


@contextmanager
def exported(store: Store, encoder: Encoder, encoder_of: EncoderOf) -> Iterator[Path]:
    """Yield a temporary file with the classes, labels and settings of `store`, and personal details masked.

    It has only the part of each text that the encoder reads, so greetings, signatures and quoted replies are gone.
    It has no trained model, because a model may have memorised the original texts.
    """
    with store.reading() as connection:
        state = store.snapshot()
        labels = connection.execute(_LABELS, {"change": state.revision}).fetchall()
    names = masked_names(seen.name for seen in state.memory.classes)
    descriptions = {names[seen.name]: mask(seen.description) for seen in state.memory.classes if seen.description}
    sentiments = [
        SentimentLabel(excerpt(text), names[label], polarity, label in picked)
        for text, polarities, picked in state.sentiments.values()
        for label, polarity in polarities.items()
    ]
    settings = replace(state.settings, encoder=encoder.name, encoder_before_model=None)
    with closing(Store(file.in_memory(settings), None, encoder_of, store.fit_of)) as fresh:
        with fresh.change() as (empty, writer):  # The classes come first, so that they keep their order.
            recording.open_classes(empty.memory, writer, encoder, list(names.values()))
        for rows in (*_masked_rows(state, labels, names), Rows([], [], [], None, descriptions, sentiments=sentiments)):
            adding.add(fresh, encoder, rows)
        with fresh.change() as (now, writer):  # An outvoted class may be left with nothing to answer from.
            emptied = (seen for seen in now.memory.classes if seen.provisional)
            for seen in state.memory.classes:
                if seen.in_frame and (twin := now.memory.get(names[seen.name])):
                    writer.revise("classes", twin.id, in_frame=True)
            writer.retire("classes", [seen.id for seen in emptied if not seen.name_vector.any()])
        with fresh.exported((), files=False) as path:
            yield path


def masked_names(names: Iterable[str]) -> dict[str, str]:
    """Return each class's masked name. Names that become equal get a number, so that their classes stay apart."""
    found = {name: mask(name) for name in names}
    taken = {name for name, hidden in found.items() if hidden == name}
    for name, hidden in found.items():
        if hidden != name:
            number, free = 1, hidden[:CLASS_NAME_CHARACTERS]
            while free in taken:
                suffix = f" ({(number := number + 1)})"
                free = hidden[: CLASS_NAME_CHARACTERS - len(suffix)] + suffix
            found[name] = free
            taken.add(free)
    return found


def _masked_rows(
    state: Snapshot, labels: Iterable[tuple[int, str, int | None, Source]], names: Mapping[str, str]
) -> list[Rows]:
    """Return one addition for each source of labels. Texts that become equal then vote, as repeated rows do."""
    name_of = {seen.id: names[seen.name] for seen in state.memory.classes}
    texts: dict[int, str] = {}
    given: dict[Source, dict[int, list[str]]] = {source: defaultdict(list) for source in get_args(Source)}
    for digest, text, class_id, source in labels:
        texts[digest] = text
        source = "assistant" if state.guesses.is_assistants(class_id, digest) else source
        given[source][digest] += [] if class_id is None else [name_of[class_id]]
    stored = stored_labels(state, np.array(list(texts), np.int64))
    for digest, known in stored.items():  # A text may have been judged for classes that it doesn't have.
        if known.checked_for and not known.checked:
            given["file"].setdefault(digest, [])
        if known.guessed_for and digest not in given["assistant"]:
            given[GUESS].setdefault(digest, [])

    def unchecked(digest: int, source: Source) -> list[str]:
        judged = stored[digest].guessed_for if source in (GUESS, "assistant") else stored[digest].checked_for
        return [hidden for name, hidden in names.items() if name not in judged]

    return [
        Rows(
            [excerpt(texts[digest]) for digest in classes],
            list(classes.values()),
            [source] * len(classes),
            [unchecked(digest, source) for digest in classes] if state.checks else None,
        )
        for source, classes in given.items()
    ]
