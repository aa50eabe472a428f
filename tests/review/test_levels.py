import pandas as pd
import pytest

from owl_core import Classifier, Prediction, tables
from owl_core.charts import evaluation_page
from owl_core.classifier import store_of
from owl_core.evaluation.evaluation import Evaluation
from owl_core.review.corrections import corrections
from owl_core.review.unkept_file import UnkeptFile
from owl_core.server import bodies
from owl_core.tables.columns import result_columns
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes
from owl_core.utils.levels import families

CRASH = "The app keeps crashing on my phone"


@pytest.fixture(scope="module")
def levels(tickets):
    """The demo with one class dealt out between two siblings, which nothing tells apart."""
    texts, labels, vectors = tickets
    names = [f"App > {'AB'[row % 2]}" if label == "App crash" else label for row, label in enumerate(labels)]
    with Classifier() as classifier:
        classifier.add(texts, names, vectors)
        yield classifier


def test_only_a_spaced_sign_between_two_names_makes_two_levels():
    plain = ["a>b", "x -> y", "> 5 days", "late > ", " > 5"]
    assert families(["S > a", *plain, "S", "S > b > c"]) == {"S": ["S > a", "S", "S > b > c"]} | {n: [n] for n in plain}


def test_the_parent_follows_the_threshold():
    answer = Prediction("S > a", 0.45, 0.5, 0.1, parent_probability=0.85)
    found = [(answer.at(each).label, answer.at(each).parent) for each in (0.3, 0.5, 0.9)]
    assert found == [("S > a", "S"), (None, "S"), (None, None)]
    assert Prediction("S > a", 0.2, 0.3, 0.6, parent_probability=0.4).parent is None
    assert Prediction("S", 0.9, 0.5).parent is None


def test_a_text_between_siblings_is_under_their_parent_in_the_verdict_and_the_service(levels):
    why = levels.explain(CRASH).at(0.85)
    assert (why.prediction.outcome, why.prediction.parent) == ("unsure", "App")
    assert why.prediction.parent_probability == pytest.approx(sum(map(why.probabilities.get, ["App > A", "App > B"])))
    assert "It counts under “App”" in why.reason
    assert bodies.Prediction.model_validate(why.prediction).parent == "App"


def test_kept_and_uploaded_files_have_the_same_parents(levels, support, incoming):
    table = pd.DataFrame({"text": [CRASH, "", *(row["text"] for row in incoming[:40])]})
    file, answers = levels.keep(table, "week"), levels.predict(table["text"])
    document = read_document(to_bytes(table.reset_index(), "csv"), "week.csv")
    upload = UnkeptFile(store_of(levels), document, ["text"], table.copy)
    for threshold in (0.1, 0.5, 0.85, 0.9999):
        expected = tables.with_predictions(table, [each.at(threshold) for each in answers], parents=True)
        for found in (file.results(threshold=threshold), upload.results(threshold=threshold)):
            assert found["parent_class"].astype("str").equals(expected["parent_class"])
    assert "parent_class" in result_columns(file.results())
    assert corrections(file.results(), file).by_row == {}
    file.note([0, 2], [None, "Staff > Pay"])
    assert file.results()["parent_class"].fillna("")[[0, 2]].tolist() == ["", "Staff"]
    assert "parent_class" not in support.keep(table, "week").results()


def test_an_evaluation_rolls_up():
    answers = [Prediction("S > a", chance, 0.5, 0.1, parent_probability=0.9) for chance in (0.8, 0.45, 0.8)]
    found = Evaluation(["S > a", "S > b", "T"], ["x"] * 3, ["S > b", "S > a", "S > unseen"], answers, 0.5)
    assert found.rolled_up().confusion() == {("S", "S"): 2, (None, "S"): 1}
    assert "Each top-level class" in evaluation_page(found, "title")
