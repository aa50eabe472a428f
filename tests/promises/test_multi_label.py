"""The promises hold where a text may have several classes, with a few examples and with enough for a fit."""

from itertools import pairwise

import numpy as np
import pytest

from owl_core import Classifier, OwlError

QUERIES = ["My parcel is late", "I was charged twice and the app crashes", "Jupiter has many moons", ""]
GIFTS = ["Can you gift wrap it?", "Please wrap it as a present", "Do you offer gift wrapping?"]


@pytest.fixture(scope="module", params=[2, 8], ids=["few", "fitted"])
def rows(request, tickets):
    """Some tickets of each class, and half as many that join two."""
    by_class = {}
    for text, label in zip(*tickets[:2], strict=True):
        by_class.setdefault(label, []).append(text)
    single = [(text, [label]) for label, texts in by_class.items() for text in texts[: request.param]]
    others = [(text, label) for label, texts in by_class.items() for text in texts[request.param : 2 * request.param]]
    pairs = np.random.default_rng(0).permutation(len(others)).reshape(-1, 2)
    double = [(f"{others[a][0]} {others[b][0]}", sorted({others[a][1], others[b][1]})) for a, b in pairs]
    texts, labels = zip(*single, *double, ("Who won the match?", []), strict=True)
    return list(texts), list(labels), Classifier().encoder.encode(texts)


@pytest.fixture
def themes(rows):
    with Classifier(multi_label=True) as classifier:
        classifier.add(*rows)
        yield classifier


def test_a_text_about_two_subjects_gets_both_and_each_has_its_phrase(themes, tickets):
    by_class = {name: [text for text, label in zip(*tickets[:2], strict=True) if label == name] for name in tickets[1]}
    pairs = [
        {one: by_class[one][-at], other: by_class[other][-at]}  # The last four of each class are unseen.
        for at in range(1, 5)
        for one, other in pairwise(themes.classes)
    ]
    answers = themes.predict(". ".join(pair.values()) for pair in pairs)
    found = [label in answer.labels for answer, pair in zip(answers, pairs, strict=True) for label in pair]
    assert np.mean(found) > 0.5
    assert sum(found) / sum(len(answer.labels) for answer in answers) > 0.85
    pair = next(pair for answer, pair in zip(answers, pairs, strict=True) if set(answer.labels) == set(pair))
    explanation = themes.explain(". ".join(pair.values()))
    assert explanation.prediction.labels == tuple(score.label for score in explanation.scores[:2])
    assert all(score.phrase.strip(".") in pair[score.label] for score in explanation.scores[:2])
    assert explanation.at(0.999999).prediction.labels == ()


def test_stored_texts_and_paraphrases_are_accepted_and_strangers_are_not(themes, rows):
    assert [sorted(answer.labels) for answer in themes.predict(rows[0])] == rows[1]
    assert themes.predict([f"Well, {rows[0][0].lower()}!"])[0].labels == tuple(rows[1][0])
    strangers = themes.predict(["xkq jjw plm", "Jupiter has many moons", "Knead the dough for ten minutes", ""])
    assert {answer.outcome for answer in strangers} == {"unknown"}


def test_answers_follow_from_the_contents_alone(themes, rows, tmp_path):
    expected = themes.probabilities(QUERIES)
    with Classifier.open(tmp_path / "themes.owl", multi_label=True) as other:
        other.add(*(part[::-1] for part in rows))
        assert not other.add(*rows).changes_anything
        other.add(GIFTS, [["Gifts"]] * 3)
        other.remove_class("Gifts")
    with Classifier.open(tmp_path / "themes.owl") as again:
        found = np.vstack([again.probabilities([query]) for query in QUERIES])
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_older_texts_are_no_evidence_against_a_later_class(themes):
    older = ["Could you gift wrap my order? It is also late", "I would like it gift wrapped"]
    themes.add(older, [themes.classes[:1], []])
    themes.add(GIFTS, [["Gifts"]] * 3)
    assert all("Gifts" in answer.labels for answer in themes.predict([*older, "Is gift wrapping possible?"]))
    assert themes.add(older, [[], []]).checked == 2
    assert [answer.labels for answer in themes.predict(older)] == [(themes.classes[0],), ()]
    themes.undo()
    themes.merge_classes(["Gifts"], themes.classes[1])
    assert themes.predict(older)[1].labels == (themes.classes[1],)


def test_one_class_one_example_and_a_name_alone_work():
    classifier = Classifier(multi_label=True)
    classifier.add(["Where is my parcel?"], [["delivery"]])
    assert [each.labels for each in classifier.predict(["Where is my package?", QUERIES[2]])] == [("delivery",), ()]
    classifier.describe_class("opening hours", "When the shop is open")
    assert classifier.predict(["When is the shop open?"])[0].labels == ("opening hours",)


def test_a_workspace_can_be_switched_and_back_while_no_text_has_two_classes(support):
    expected, [first, *_] = support.probabilities(QUERIES), support.examples()
    with pytest.raises(OwlError, match="multi_label = True"):
        support.add(GIFTS[:1], [["Gifts", "Presents"]])
    support.multi_label = True
    assert support.add([first.text], [["Gifts"]]).conflicts == ()
    support.edit_example(first.id, "Edited for both of its classes")
    assert sorted(support.predict(["Edited for both of its classes"])[0].labels) == sorted([first.label, "Gifts"])
    with pytest.raises(OwlError, match="several classes"):
        support.multi_label = False
    support.undo()
    support.undo()
    support.multi_label = False
    np.testing.assert_allclose(support.probabilities(QUERIES), expected, atol=1e-6)


def test_moving_spares_the_classes_that_a_row_was_not_checked_for(themes, rows):
    text, [label] = rows[0][0], rows[1][0]
    report = themes.add([text], [[]], move=True, unchecked=[[label]])
    assert (report.relabelled, report.counter_examples, themes.predict([text])[0].labels) == ((), 0, (label,))


@pytest.mark.parametrize("step", [1, -1])
def test_a_text_in_several_rows_has_the_labels_and_the_checks_of_them_all(step):
    classifier = Classifier(multi_label=True)
    classifier.add(QUERIES[:2], [["delivery"], ["billing"]])
    classifier.add(GIFTS[:1] * 2, [["gifts"], ["wrapping"]][::step], unchecked=[["billing", "delivery"], []][::step])
    assert sorted(classifier.predict(GIFTS[:1])[0].labels) == ["gifts", "wrapping"]
    assert classifier.unchecked_counts == {"gifts": 2, "wrapping": 2}
