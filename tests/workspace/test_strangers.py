"""A workspace or a model from a stranger runs no code, and reaches no path outside itself."""

import json
import pickle
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from owl_core import Classifier, OwlError
from owl_core.model import shipped_model
from owl_core.workspace import statistics

OPENED = []
sys.addaudithook(lambda event, arguments: OPENED and event in ("open", "os.listdir") and OPENED.append(arguments[0]))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def edited(contents, statement, *values):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(contents)
        connection.execute(statement, values)
        connection.commit()
        return connection.serialize()


def model_naming(encoder):
    tensors = safetensors.numpy.load(shipped_model().to_bytes())
    about = json.loads(tensors["about"].tobytes()) | {"encoder": encoder}
    return safetensors.numpy.save(tensors | {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)})


def test_a_pickle_is_never_loaded(support, tmp_path):
    trap = pickle.dumps(Trap(tmp_path / "sprung"))
    carrying = edited(support.to_bytes(), "INSERT INTO models (added, contents) VALUES (0, ?)", trap)
    for use in (lambda: support.use_model(trap), lambda: Classifier.from_bytes(carrying).predict(["a text"])):
        with pytest.raises(OwlError, match="not an OWL model"):
            use()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("prefix", ["", "st-0123456789abcdef/../../../../../../..", "../../../../../../.."])
def test_an_encoders_name_is_never_a_path(support, tmp_path, prefix):
    name = f"{prefix}{tmp_path}"
    naming = edited(support.to_bytes(), "UPDATE settings SET value = ? WHERE name = 'encoder'", json.dumps(name))
    model = model_naming(name)
    OPENED.append("watching")
    try:
        with pytest.raises(OwlError):
            Classifier.from_bytes(naming).predict(["a text"])
        with pytest.raises(OwlError):
            support.use_model(model)
        (tmp_path / "seen").write_text("This one, the watch must see.")
        assert [Path(path).name for path in OPENED if tmp_path.name in str(path)] == ["seen"]
    finally:
        OPENED.clear()


@pytest.fixture(scope="module")
def with_statistics(tickets):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statistics, "KEPT_FROM", 10)
        classifier = Classifier()
        classifier.add(*(part[::8] for part in tickets))
        classifier.add_counter_examples(["Who won the match?"])
        return classifier.to_bytes()


BLOBS = {
    "examples": ["vector"],
    "counter_examples": ["vector"],
    "classes": ["name_vector"],
    "summaries": ["mean", "tightness", "outposts", "digests"],
    "details": ["cosines", "grams", "uses", "signatures"],
    "totals": ["scatter", "usage"],
}
SPOILINGS = [
    "x''",
    "substr({}, 1, 8)",
    "substr({}, 9)",
    "zeroblob(length({}))",
    "zeroblob(2 * length({}))",
    "CAST(printf('%.*c', length({}), '~') AS BLOB)",
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("table", "column"), [(table, column) for table in BLOBS for column in BLOBS[table]])
def test_arrays_of_any_length_or_content_are_refused_or_harmless(with_statistics, table, column):
    refused = 0
    for spoiling in SPOILINGS:
        value = spoiling.format(column)
        try:
            classifier = Classifier.from_bytes(edited(with_statistics, f"UPDATE {table} SET {column} = {value}"))
            assert 0 <= classifier.predict(["Where is my parcel?"])[0].probability <= 1
            classifier.add(["When do you open?"], classifier.classes[:1])
        except OwlError:
            refused += 1
    assert refused
