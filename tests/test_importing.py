import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.importing import Import, keep_file
from owl_core.review.unkept_file import UnkeptFile
from owl_core.tables import with_predictions
from owl_core.tables.choosing import choose_texts
from owl_core.tables.labelled import Layout, examples_in
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes
from owl_core.utils.text import digests

STORED = {"My parcel is late": "Delivery", "The courier never came": "Delivery", "I was charged twice": "Billing"}
EXAMPLES = b"text,label\nMy parcel is late,Billing\nI forgot my password,Login\n"
WEEK = b"id,prediction,text\n1,a,Where is my parcel?\n2,b,\n3,c,Where is my parcel?\n4,d,Late and charged twice\n"


@pytest.fixture
def shop():
    with Classifier() as classifier:
        classifier.add(STORED, STORED.values())
        yield classifier


@pytest.mark.parametrize(
    ("multi_label", "move", "classes"),
    [
        (False, False, {"Delivery"}),
        (False, True, {"Billing"}),
        (True, False, {"Billing", "Delivery"}),
        (True, True, {"Billing"}),
    ],
)
def test_an_import_does_what_its_plan_said(shop, multi_label, move, classes):
    rows, revision = examples_in([read_document(EXAMPLES, "in.csv")], Layout(multi_label=multi_label)), shop.revision
    planned = Import.plan(shop, rows, move)
    assert ([each.text for each in planned.relabelled], shop.revision) == (["My parcel is late"], revision)
    assert planned.run(shop) == planned.report
    assert {each.label for each in shop.examples(containing="parcel")} == classes
    assert (shop.multi_label, "Login" in shop.classes) == (multi_label, True)


@pytest.mark.parametrize(
    ("multi_label", "late"),
    [
        (False, "Late again,Delivery\nLate again,Delivery\nLate again,other"),
        (True, "Late again,Delivery\nLate again,other"),
        (True, 'Late again,"[""other"", ""Delivery""]"'),
    ],
)
def test_rows_whose_label_is_not_a_class_become_counter_examples_unless_the_text_has_a_class(shop, multi_label, late):
    data = f"text,label\nTell me a joke,other\nSing a song,oos\nWho knows,unlabelled\n{late}\n"
    found = examples_in([read_document(data.encode(), "in.csv")], Layout(multi_label=multi_label))
    assert (found.catch_alls, found.placeholders) == (["oos", "other"], ["unlabelled"])
    rows = found.without(found.placeholders).as_no_class(found.catch_alls)
    report = Import.plan(shop, rows).run(shop)
    assert (report.added, report.blank, report.ties) == ({"Delivery": 1}, 0, ())
    assert len(report.outvoted) == (not multi_label)
    assert shop.counter_examples == ["Tell me a joke", "Sing a song"]
    assert not Import.plan(shop, rows).report.changes_anything


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_file_has_the_same_results_predicted_uploaded_and_kept(shop, multi_label):
    shop.multi_label, document = multi_label, read_document(WEEK, "week.csv")
    table, choice = document.table, choose_texts(document.table)
    upload = UnkeptFile(store_of(shop), document, choice.columns, table.copy)
    predictions = shop.predict(table["text"])
    kept = keep_file(shop, table, "week", choice, upload.distinct)
    for threshold in (0.02, 0.5, 0.999):
        expected = with_predictions(table, [each.at(threshold) for each in predictions], multi_label=multi_label)
        for file in (upload, kept):
            assert file.results(threshold=threshold)[expected.columns].to_csv(index=False) == expected.to_csv(
                index=False
            )


def test_results_from_before_a_rename_bring_no_old_class_back(shop):
    table = read_document(b"text\nMy parcel is very late\nThe courier never came today\n", "week.csv").table
    results = shop.keep(table, "week").results().to_csv(index=False).encode()
    shop.rename_class("Delivery", "Shipping")
    report = Import.plan(shop, examples_in([read_document(results, "results.csv")], Layout())).run(shop)
    assert (report.added, shop.classes) == ({"Shipping": 2}, ["Billing", "Shipping"])


RESULTS = "text,prediction,best_class,outcome,checked,owl_row\nNo box yet,{},Billing,accepted,,1\n"
RESULTS += "Refund me,Billing,Billing,accepted,{},2\n"


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize(
    ("corrections", "label", "picked"),
    [
        (RESULTS.format("Delivery", ""), None, ["No box yet"]),
        (RESULTS.format("Billing", "x"), None, ["Refund me"]),
        (RESULTS.format("Delivery", "x"), None, []),
        ("text,label,proposed_label\nNo box yet,A,B\nRefund me,B,B\nFee,B,B\nMy own,A,\n", None, ["No box yet"]),
        ("text,best_class,label\nNo box yet,B,A\nRefund me,B,\nFee,B,\n", "label", ["No box yet"]),
        ("text,label,best_class\nNo box yet,A,B\nRefund me,,B\nFee,,B\n", "label", []),
    ],
)
def test_rows_that_a_person_chose_to_check_are_no_fair_sample(corrections, label, picked, multi_label):
    documents = [read_document(data, "in.csv") for data in (EXAMPLES, corrections.encode())]
    layout = Layout(label=label, multi_label=multi_label, blank_rows="not-coded" if multi_label else None)
    with Classifier() as classifier:
        Import.plan(classifier, examples_in(documents, layout)).run(classifier)
        assert {digest for _, digest in store_of(classifier).snapshot().picked} == set(digests(picked).tolist())


def frame_of(classifier):
    return {seen.name for seen in store_of(classifier).snapshot().memory.classes if seen.in_frame}


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("description", ["", "Late or lost parcels"])
def test_an_export_is_still_a_frame_and_gives_the_same_answers(multi_label, description):
    frame, texts = {"Delivery": description, "Billing": ""}, ["Where is my order?", "Nice weather", "A wrong sum"]
    with Classifier(multi_label=multi_label) as original, Classifier() as copy:
        original.add_frame(frame)
        original.add([*STORED, "I forgot my password"], [*STORED.values(), "Login"])
        rows = examples_in([read_document(to_bytes(original.export(), "csv"))], Layout(multi_label=multi_label))
        Import.plan(copy, rows).run(copy)
        assert (rows.frame, frame_of(copy), rows.notes, len(copy.history)) == (frame, {*frame}, (), 1 + multi_label)
        expected = [each.probability for each in original.predict(texts)]
        assert [each.probability for each in copy.predict(texts)] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "files",
    [
        [b"Code,Definition,Examples\nBilling,Fees,I was charged twice\nLogin,Passwords,I am locked out"],
        [b"label,description\nBilling,Fees\nLogin,Passwords", EXAMPLES],
    ],
)
def test_a_frame_that_comes_with_examples_is_a_frame(files):
    with Classifier() as classifier:
        Import.plan(classifier, examples_in([read_document(data) for data in files], Layout())).run(classifier)
        assert frame_of(classifier) == {"Billing", "Login"}
