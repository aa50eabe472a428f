import pytest

from owl_core import Classifier
from owl_core.decision.judge import Judge

HOURS = ["What are your opening hours?", "What time do you close today?", "When do you open on Sunday?"]
ALSO_HOURS, STRAY = "What time do you open today?", "My cat sleeps in the sink"
LOOKALIKE, LIKE_IT = "My library card keeps getting declined", "My library card got declined again"


def test_only_rejected_texts_are_collected_and_only_once(support):
    texts = [STRAY, "The app crashes on launch", STRAY + " ", ""]
    assert (support.collect(texts), support.inbox) == (1, [STRAY])
    revision = support.revision
    assert (support.collect(texts), support.revision) == (0, revision)


def test_accepting_empties_the_inbox_as_foretold_and_undo_fills_it_again(support):
    support.collect([*HOURS, ALSO_HOURS, STRAY])
    before, revision = support.inbox, support.revision
    impact = support.impact(HOURS, "Hours")
    assert (impact.inbox_taken, impact.taken_from, support.revision) == (4, {}, revision)
    support.add(HOURS, ["Hours"] * 3)
    assert support.inbox == [STRAY]
    support.undo()
    assert support.inbox == before


def test_a_class_that_overlaps_another_is_seen_to_take_its_texts(support):
    twins = [example.text + " please" for example in support.examples("App crash")[:12]]
    assert list(support.impact(twins, "Bugs").taken_from) == ["App crash"]
    assert support.impact(twins, "App crash").taken_from == {}


def test_dismissed_texts_leave_the_inbox_and_the_download(support):
    support.collect([STRAY, *HOURS])
    support.dismiss([STRAY])
    assert STRAY not in support.inbox
    assert STRAY.encode() not in support.to_bytes()
    support.dismiss()
    assert support.inbox == support.discover() == []


def test_a_counter_example_rejects_texts_like_it_and_spares_the_class(support, tmp_path):
    probes = [LOOKALIKE, LIKE_IT, "My card gets declined at the checkout"]
    assert [answer.label for answer in support.predict(probes)] == ["Payment declined"] * 3
    support.add_counter_examples([LOOKALIKE])
    support.save_copy(tmp_path / "copy.owl")
    with Classifier.open(tmp_path / "copy.owl") as copy:
        answers = copy.predict(probes)
        assert [answer.label for answer in answers] == [None, None, "Payment declined"]
        assert [copy.explain(text).prediction.probability for text in probes] == pytest.approx(
            [answer.probability for answer in answers], abs=1e-3
        )
        assert copy.collect([LOOKALIKE]) == 0
        copy.remove_counter_examples([LOOKALIKE])
        assert copy.predict([LIKE_IT])[0].label == "Payment declined"


def test_a_text_is_in_one_place_only_and_the_last_word_counts(support):
    def places():
        return STRAY in support.inbox, STRAY in support.counter_examples, "Cats" in support.classes

    support.collect([STRAY])
    support.add_counter_examples([STRAY])
    assert places() == (False, True, False)
    support.add([STRAY], ["Cats"])
    assert places() == (False, False, True)
    support.add_counter_examples([STRAY])
    assert places() == (False, True, False)


@pytest.mark.parametrize("items", [[], [STRAY], HOURS])
def test_the_map_places_every_text_however_few(items):
    classifier = Classifier()
    assert classifier.map().empty
    classifier.add(["My card was declined"], ["None"])
    classifier.collect(items)
    points = classifier.map()
    assert sorted(points["text"][points["label"].isna()]) == sorted(items)
    assert points[["x", "y"]].notna().all(axis=None)
    assert len(points) == len(items) + 1


def test_an_item_that_is_out_of_sight_leaves_with_the_history(support):
    support.collect([ALSO_HOURS, STRAY])
    support.add(HOURS, ["Hours"] * 3)
    support.clear_history()
    assert ALSO_HOURS.encode() not in support.to_bytes()
    assert support.inbox == [STRAY]


def test_the_inbox_is_classified_again_only_when_an_answer_could_differ(support, monkeypatch):
    support.collect(["My cat sleeps in the sink"])
    calls, predict = [], Judge.predict
    monkeypatch.setattr(Judge, "predict", lambda *arguments: calls.append(1) or predict(*arguments))
    assert support.inbox == support.inbox == ["My cat sleeps in the sink"]
    assert len(calls) == 1
    support.unknown_share = "most"
    assert (len(support.inbox), len(calls)) == (1, 2)
