"""Code frames as clients send them, and the files of examples that resemble one."""

import pytest

from owl_core import Classifier, OwlError, tables

FLAT = {"Late delivery": "The parcel came late", "Rude staff": "Somebody was impolite", "Discount code": ""}
BARE = dict.fromkeys(FLAT, "")
NESTED = {"Staff > Rude": "Impolite", "Staff > Slow": "A long wait", "Food > Cold": "Not hot", "Food > Dear": "Pricey"}
NAMES = "Late delivery\nRude staff\nDiscount code\nDamaged item\nRefunds\n"


def lines(header, pattern):
    rows = (pattern.format(name, words, code=code) for code, (name, words) in enumerate(FLAT.items(), 101))
    return "\n".join([header, *rows]).lstrip()


@pytest.fixture
def read(tmp_path):
    def read(contents, name="in.csv", **options):
        (tmp_path / name).write_text(contents, encoding="utf-8")
        return tables.read_examples(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("contents", "name", "frame"),
    [
        (lines("label,description", "{0},{1}"), "in.csv", FLAT),
        (lines("Description;Issue", "{1};{0}"), "in.csv", FLAT),
        (lines("Code,Theme,Definition", "{code},{0},{1}"), "in.csv", FLAT),
        (lines("Code,Code name,Definition,Owner", "A{code}, {0} ,{1},Research"), "in.csv", FLAT),
        (lines("label,description", "{0},{1}") + "\nRude staff,Somebody was impolite", "in.csv", FLAT),
        (lines("Code,Label", "{code},{0}"), "in.csv", BARE),
        (lines("Code,Description", "{code},{0}"), "in.csv", BARE),
        (lines("Theme", "{0}"), "in.csv", BARE),
        (lines("Themes", "{0}"), "in.txt", BARE),
        (lines("", "{0}"), "Code frame v2.csv", BARE),
        (lines("", "{code}. {0}"), "codebook.txt", BARE),
        (lines("", "- {0}: {1}"), "categories.txt", FLAT),
        ("label,description\n1,The parcel came late\n2,Rude", "in.csv", {"1": "The parcel came late", "2": "Rude"}),
        ("Staff\n  Rude: Impolite\n  Slow: A long wait\nFood\n\tCold: Not hot\n\tDear: Pricey", "frame.txt", NESTED),
        ("Net,Code,Description\nStaff,1,Rude\n,2,Slow", "in.csv", {"Staff > Rude": "", "Staff > Slow": ""}),
        ("Staff - rude\nStaff - slow", "frame.txt", {"Staff - rude": "", "Staff - slow": ""}),
    ],
)
def test_a_frame_is_read_unasked(read, contents, name, frame):
    rows = read(contents, name)
    assert (rows.descriptions, rows.texts) == (frame, [])


@pytest.mark.parametrize(
    "contents",
    [
        "parent,name,description\nStaff,Rude,{}\nStaff,Slow,{}\nFood,Cold,{}\nFood,Dear,{}",
        "Net,Code,Theme,Definition\nStaff,1,Rude,{}\n,2,Slow,{}\nFood,3,Cold,{}\n,4,Dear,{}",
        "Theme,Code,Definition\nStaff,,\n,Rude,{}\n,Slow,{}\nFood,,\n,Cold,{}\n,Dear,{}",
        "Sub-category,Category,Description\nRude,Staff,{}\nSlow,Staff,{}\nCold,Food,{}\nDear,Food,{}",
        "class,parent,description\nStaff,,\nRude,Staff,{}\nSlow,Staff,{}\nFood,,\nCold,Food,{}\nDear,Food,{}",
    ],
)
def test_every_usual_way_to_give_parents_gives_the_same_classes(read, contents):
    assert read(contents.format(*NESTED.values())).descriptions == NESTED


def test_a_last_line_other_has_no_parent_and_may_be_no_class(read):
    rows = read("Net,Theme\nStaff,Rude\n,Slow\nFood,Cold\n,Other (please specify)")
    assert rows.catch_alls == ["Other (please specify)"]
    assert list(rows.as_no_class(rows.catch_alls).descriptions) == ["Staff > Rude", "Staff > Slow", "Food > Cold"]


def test_the_examples_in_a_codebook_come_with_its_classes(read):
    rows = read("Code,Definition,Examples\nLate,Came late,“Still waiting”; “Where is it?”\nRude,Impolite,")
    assert (rows.texts, rows.labels) == (["Still waiting", "Where is it?"], ["Late", "Late"])
    assert rows.descriptions == {"Late": "Came late", "Rude": "Impolite"}


def test_what_a_frame_loses_is_told(read):
    rows = read(lines("Code,Theme,Definition", "{code},{0},{1}") + "\n7,Fees,Charges\n8,,No name yet")
    assert "no name of a class (line 6)" in rows.notes[0]
    assert "“Code”" in rows.notes[1]


@pytest.mark.parametrize(
    ("header", "pattern"),
    [("Code,Theme", "{code},{0}"), ("", "{code},{0}"), ("", "A{code}\t{0}"), ("", "{code}. {0}"), ("", "{code}) {0}")],
)
def test_codes_are_left_out_with_the_way_to_keep_them(read, header, pattern):
    rows = read(lines(header, pattern), shape="frame")
    assert rows.descriptions == BARE
    assert "write each into its name" in rows.notes[-1]


def test_codes_within_the_names_are_kept(read):
    rows = read(lines("Theme", "- {code} {0}"))
    assert (next(iter(rows.descriptions)), rows.notes) == ("101 Late delivery", ())


@pytest.mark.parametrize(
    ("contents", "options", "labels"),
    [
        ("label,description\na,Charged twice\nb,Late parcel", {"text_column": "description"}, ["a", "b"]),
        ("label,description\na,Charged twice\nb,Late parcel\na,Wrong sum", {}, ["a", "b", "a"]),
        ("label,description\na,Charged twice\n,Late parcel\n,Wrong sum", {}, ["a", "", ""]),
        ("Subject,Description,Category\nFee,Charged twice,a\nBox,Late parcel,b", {}, ["a", "b"]),
        ("Customer,Description,Queue\nAnn,Fee,a\nBo,Box,b\nCy,Sum,a", {}, ["a", "b", "a"]),
        ("Comment,Topic\nCharged twice,a\nLate parcel,b", {}, ["a", "b"]),
        ("Name,Category\nRed wool scarf,a\nOak side table,b\nBlue silk tie,a", {}, ["a", "b", "a"]),
        ("I was charged twice for it\nThe sum on my bill is wrong\n", {"name": "a.txt"}, ["a", "a"]),
    ],
)
def test_examples_are_not_taken_for_a_frame(read, contents, options, labels):
    rows = read(contents, **options)
    assert (rows.labels, rows.descriptions) == (labels, {})


@pytest.mark.parametrize(
    ("contents", "name", "classes"),
    [
        (NAMES, "client.txt", 5),
        (NAMES, "client.csv", 5),
        ("label,description\na,One\nb,Two\nc,Three\nd,Four\nd,Five", "in.csv", 4),
        ("Name,Category,Description\nScarf,Clothes,Warm\nTie,Clothes,Silk\nDesk,Home,Oak", "in.csv", 3),
        ("Name,Description,Queue\nAnn,Fee,a\nBo,Box,b\nCy,Sum,a", "in.csv", 3),
        ("Category,Code,Description\nStaff,1,Rude\nStaff,2,Slow\nFood,3,Cold", "in.csv", 3),
        ("Fees,Any question about charges\nDelivery,Parcels that are late or lost", "in.csv", 2),
    ],
)
def test_a_file_that_could_be_either_is_asked_about(read, contents, name, classes):
    with pytest.raises(OwlError, match="--shape frame"):
        read(contents, name)
    assert len(read(contents, name, shape="frame").descriptions) == classes


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json"])
@pytest.mark.parametrize("odd", [{}, {"Other": "", "a|b": "=1+1", "a": "Two\nlines", "b": "", "[x]  y": ""}])
def test_a_frame_is_one_change_and_its_export_reads_back_the_same(tmp_path, suffix, odd):
    frame, classifier = {**NESTED, "Staff": "In general", "007": "Spies", **odd}, Classifier()
    classifier.add_frame(frame)
    tables.write_table(classifier.export_frame(), path := tmp_path / f"out.{suffix}")
    rows = tables.read_examples(path)
    assert (tables.read_frame(path), rows.descriptions, rows.catch_alls, rows.notes) == (frame, frame, [], ())
    classifier.undo()
    assert classifier.classes == []
