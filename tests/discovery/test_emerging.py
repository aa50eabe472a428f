import numpy as np
import pytest

from owl_core import Classifier
from owl_core.experiments.datasets import BUILTIN
from owl_core.tables import read_table
from owl_core.ui.shell import demo


@pytest.fixture(scope="module")
def weeks():
    """The demo's three ordinary weeks, and the last week's usual texts and those about lockers."""
    table = read_table(demo.WEEKS)
    last = table["text"][table["date"] >= "2026-03-23"]
    is_new = last.str.contains("locker", case=False)
    return table["text"][table["date"] < "2026-03-23"].tolist(), last[~is_new].tolist(), last[is_new].tolist()


def found(texts, earlier):
    return [set(proposal.texts) for proposal in Classifier().emerging(texts, earlier)]


def test_a_new_subject_is_found_and_named_in_any_order_and_whatever_the_classes(weeks, support):
    earlier, usual, lockers = weeks
    [proposal] = support.emerging(usual + lockers, earlier)
    assert "locker" in proposal.name.lower()
    assert len(set(proposal.texts) ^ set(lockers)) <= 2
    assert found((usual + lockers)[::-1], earlier[::-1]) == [set(proposal.texts)]


def test_two_new_subjects_are_two_proposals(weeks):
    earlier, usual, lockers = weeks
    held_back = read_table(demo.HELD_BACK)
    jobs = set(held_back["text"][held_back["label"] == "Job application"])
    groups = sorted(found([*usual, *lockers, *jobs], earlier), key=lambda group: len(group & jobs))
    assert len(groups) == 2
    assert len(groups[0] ^ set(lockers)) <= 3
    assert len(groups[1] ^ jobs) <= 4


def test_nothing_is_new_in_ordinary_weeks(weeks):
    earlier, usual, _ = weeks
    assert found(usual, earlier) == []
    for seed in range(5):
        mixed = np.random.default_rng(seed).permutation(earlier + usual).tolist()
        assert found(mixed[:30], mixed[30:]) == []


@pytest.mark.parametrize("label", ["Password reset", "App crash", "Invoice copy", "Discount code"])
def test_a_subject_that_has_only_grown_is_not_new(weeks, tickets, label):
    earlier, usual, _ = weeks
    more = [text for text, its in zip(*tickets[:2], strict=True) if its == label]
    assert found(usual + more, earlier) == []


@pytest.mark.parametrize("pair", [0, 9])
def test_among_related_subjects_a_seen_class_that_surged_is_new_only_if_the_earlier_texts_lack_it(pair):
    """A class is two of the built-in subjects. Without it in the workspace, nothing shows that it has only grown."""
    table = read_table(BUILTIN.path)[:800]
    surged, is_fourth = table.index // 40 == pair, table.index % 4 == 0
    table["label"] = (table.index // 40).astype(str)
    week, earlier = table[surged != is_fourth], table[surged == is_fourth]

    def news(classifier, before):
        return classifier.emerging(week["text"], before["text"])

    classifier, lacking = Classifier(), earlier[earlier["label"] != str(pair)]
    [subject] = news(classifier, earlier)
    classifier.add(earlier["text"], earlier["label"])
    assert news(classifier, earlier) == []
    [absent] = news(classifier, lacking)
    assert (week["label"].iloc[list(absent.indices)] == str(pair)).mean() > 0.5

    classifier.remove_class(str(pair))
    classifier.add(subject.texts, ["Made of it"] * len(subject.texts))
    assert [each.indices for each in news(classifier, earlier)] == [subject.indices]


def test_a_few_copies_are_no_subject_but_many_notices_are(weeks, tickets):
    earlier, usual, _ = weeks
    notices = [f"Alert {4100 + number}: the warehouse database server is unreachable" for number in range(60)]
    for few in (notices[:1] * 5, notices[:5], ["", "n/a"] * 30):
        assert found(usual + few, earlier + tickets[0]) == []
    assert found(usual + notices, earlier) == [set(notices)]
    assert found(usual + notices[:1] * 60, earlier) == [{notices[0]}]
    assert found(usual + notices[:20], earlier + notices[20:]) == []


def test_rows_beyond_the_sample_are_counted(weeks, encoder):
    earlier, usual, lockers = weeks
    texts, vectors = (usual + lockers) * 100, np.tile(encoder.encode(usual + lockers), (100, 1))
    before = earlier + usual
    proposals = Classifier().emerging(texts, before * 5, vectors, np.tile(encoder.encode(before), (5, 1)))
    rows = [row for proposal in proposals for row in proposal.indices]
    members = {texts[row] for row in rows}
    assert len(rows) == len(set(rows)) == 100 * len(members)
    assert len(members ^ set(lockers)) <= len(lockers) / 4


def test_with_too_little_to_compare_nothing_is_new(weeks):
    earlier, _, lockers = weeks
    for texts, before in [(lockers, []), ([], earlier), (lockers[:1], earlier), (lockers, earlier[:2]), ([""], [""])]:
        assert found(texts, before) == []
    assert found(["👍"] * 40, ["👍"] * 40) == []


def test_a_part_of_a_class_that_surged_is_not_new():
    """Each class is ten of the built-in subjects, so the subject that surges lies far from its class's centre."""
    table = read_table(BUILTIN.path)[:800]
    surged, is_fourth = table.index // 40 == 0, table.index % 4 == 0
    table["label"] = (table.index // 40 % 2).astype(str)
    week, earlier = table[surged != is_fourth], table[surged == is_fourth]
    classifier = Classifier()
    assert len(classifier.emerging(week["text"], earlier["text"])) == 1
    examples = table[surged | (table.index % 10 == 1)]
    classifier.add(examples["text"], examples["label"])
    assert classifier.emerging(week["text"], earlier["text"]) == []


@pytest.mark.parametrize("pair", [0, 9])
def test_a_class_that_surged_is_not_new_though_its_few_examples_lose_most_of_its_texts(pair):
    table = read_table(BUILTIN.path)[:800]
    surged, is_fourth = table.index // 40 == pair, table.index % 4 == 0
    table["label"] = (table.index // 40).astype(str)
    week, earlier = table[surged != is_fourth], table[surged == is_fourth]
    examples = earlier[(earlier["label"] != str(pair)) | (earlier.index % 40 < 12)]
    classifier = Classifier()
    classifier.add(examples["text"], examples["label"])
    assert classifier.emerging(week["text"], earlier["text"]) == []


@pytest.mark.parametrize("subject", [10, 16, 20])
def test_a_class_of_three_examples_that_grows_many_times_over_is_not_new(subject):
    table = read_table(BUILTIN.path)[:500]
    table["label"] = (table.index // 20).astype(str)
    is_of_it = table["label"] == str(subject)
    is_new = np.where(is_of_it, table.index % 20 >= 3, table.index % 3 == 0)
    week, earlier = table[is_new], table[~is_new]
    classifier = Classifier()
    classifier.add(earlier["text"], earlier["label"])
    assert classifier.emerging(week["text"], earlier["text"]) == []
    classifier.remove_class(str(subject))
    assert len(classifier.emerging(week["text"], table["text"][~is_new & ~is_of_it])) == 1
