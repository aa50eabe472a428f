import numpy as np
import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.decision.judge import Judge

CITIES = "Leeds Porto Ghent Graz Lyon Cork Turin Basel Malmo Brno Split Tartu".split()  # noqa: SIM905
FLOODS = {
    "numbers": [f"Automatic notice: order {number} is delayed" for number in range(300)],
    "names": [f"Status update: shipment {n} was held at the {CITIES[n % 12]} depot overnight" for n in range(300)],
}
FLOODS["two at once"] = FLOODS["numbers"] + FLOODS["names"][:100]


def copies_set_aside(classifier):
    return len(Judge.of(store_of(classifier).snapshot()).scorer.fit.surplus)


def right(classifier, incoming):
    rows = [row for row in incoming if row["expected"] in classifier.classes]
    answers = classifier.predict(row["text"] for row in rows)
    return sum(answer.label == row["expected"] for answer, row in zip(answers, rows, strict=True))


@pytest.mark.parametrize("flood", FLOODS)
@pytest.mark.parametrize("label", ["Late delivery", "Notices"])
def test_a_flood_of_near_copies_costs_other_texts_nothing(support, incoming, flood, label):
    before, (newcomer, *copies) = right(support, incoming), FLOODS[flood]
    support.add(copies, [label] * len(copies))
    for classifier in support, Classifier.from_bytes(support.to_bytes()):
        assert right(classifier, incoming) >= before
        assert {answer.label for answer in classifier.predict([newcomer, *copies[::50]])} == {label}
        assert len(classifier.examples(label)) >= len(copies)


def test_copies_that_several_classes_have_all_count(support):
    texts = FLOODS["numbers"][:200]
    support.add(texts, np.where(np.arange(200) < 100, "Old orders", "New orders"))
    assert copies_set_aside(support) == 0


def test_one_phrasing_with_words_that_matter_is_no_flood(support):
    things = (
        "printer monitor laptop keyboard mouse headset webcam scanner router projector tablet speaker charger docking "
        "microphone badge desk chair lamp kettle fridge heater fan locker whiteboard stapler cable battery shredder "
        "telephone radio clock"
    )
    support.add([f"I have a problem with my {thing}" for thing in things.split()], ["Equipment"] * 32)
    assert copies_set_aside(support) == 0
