import codecs
import io
from contextlib import redirect_stdout
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.reporting import build
from owl_core.tables import read_table

TICKETS = pd.DataFrame(
    {
        "text": [
            "Hello team,\n\nI was charged twice on card 5555 5555 5555 4444 for my order.\n\nKind regards,\nIda Quill",
            "Why is there an extra fee on my invoice? Call me on 020 7946 0018.",
            "My parcel has not arrived yet, so write to ida.quill@example.net",
            "Where is my package?",
        ],
        "label": ["007", "007", "billing", "007"],
        "sent to desk@example.net": ["a.moss@example.net", "b.moss@example.net"] * 2,
        "date_of_birth": ["17/05/1968"] * 4,
    }
)
DETAILS = ["5555", "7946 0018", "ida.quill", "moss@", "17/05/1968"]


def contents(path):
    if not path.endswith(".xlsx"):
        return Path(path).read_text()
    return str([list(sheet.values) for sheet in openpyxl.load_workbook(path)])


def test_no_detail_or_signature_is_in_a_report(owl, workspace):
    TICKETS.rename(columns={"sent to desk@example.net": "from"}).to_csv("tickets.csv", index=False)
    options = ["--by", "from", "--where", "date_of_birth=17/05/1968", "-o", "report.html", "-o", "report.xlsx"]
    printed = owl("report", workspace, "tickets.csv", *options).out
    owl("evaluate", workspace, "tickets.csv", "--report", "evaluation.html")
    mistakes = contents("evaluation.html").rpartition("</script>")[2]
    for shown in printed, contents("report.html"), contents("report.xlsx"), mistakes:
        assert [each for each in [*DETAILS, "Quill", "Hello"] if each in shown] == []
    for shown in contents("report.html"), contents("report.xlsx"), mistakes:
        assert "I was charged twice on card [card] for my order." in shown
    assert "[email] (2)" in contents("report.html")
    assert "Lower 95% limit" in contents("report.xlsx")


def test_quotes_that_name_nobody_come_first_and_phone_numbers_are_not_banded():
    texts = [
        "Maria Lopez at the front desk was rude and sent me away.",
        "The ward was filthy, and I will never come back here.",
        "I waited for hours until John Baker finally saw me.",
        "My operation was cancelled twice and no one told me why. Sarah Miller",
    ]
    classifier = Classifier()
    classifier.add(texts, ["Care"] * 4)
    table = pd.DataFrame({"text": texts * 4, "phone": [f"020794601{number:02}" for number in range(16)]})
    report = build(classifier, table, by="phone")
    assert set(report.lines[0].typical[:2]) == {texts[1], texts[3].removesuffix(" Sarah Miller")}
    names = [group.name for group in report.comparisons[0].groups]
    assert names == ["[phone]", *(f"[phone] ({number})" for number in range(2, 13)), "all others"]


def test_no_part_of_a_detail_names_a_proposal():
    texts = [f"{word} at 14 Larkspur Road, Leeds LS6 2AB" for word in ("Leak", "Drip", "Flood", "Damp", "Water") * 2]
    proposals = Classifier().discover(texts, groups=1)
    assert proposals
    assert "larkspur" not in str([(each.name, each.keywords) for each in proposals]).lower()
    assert set(proposals[0].core) <= set(texts)


def test_a_masked_coded_file_reads_back_onto_the_original_texts(owl, workspace):
    with Classifier.open(workspace) as classifier:
        classifier.keep(TICKETS, "tickets", "text").label([3], ["007"], by="a.moss@example.net")
    owl("files", "export", workspace, "tickets", "--masked", "-o", "coded.xlsx")
    assert [each for each in [*DETAILS, "desk@"] if each in contents("coded.xlsx")] == []
    sheet = read_table("coded.xlsx").assign(prediction=["Fresh"] * 3 + ["007"])[::-1]
    with Classifier.open(workspace) as classifier:
        file = classifier.files["tickets"]
        with pytest.raises(OwlError, match="has a text that this file lacks"):
            file.correct(sheet.assign(text="Not [card] at all"))
        assert file.correct(sheet) == 3
        assert {each.text for each in classifier.examples("Fresh")} == set(TICKETS["text"][:3])
        assert file.results()["text"].tolist() == TICKETS["text"].tolist()


def test_columns_of_people_and_the_reviewers_are_masked(owl, workspace):
    table = TICKETS.assign(Requester="Öst, Jürgen", agent="ola nowak", team="Front Desk")
    with Classifier.open(workspace) as classifier:
        file = classifier.keep(table, "tickets", "text")
        file.label([3], ["007"], by="Ada")
        row = file.results(masked=True).iloc[3]
    assert row[["Requester", "agent", "checked_by", "team"]].tolist() == ["[name]"] * 3 + ["Front Desk"]
    owl("report", workspace, "--where", "Requester=Öst, Jürgen", "-o", "figures.xlsx")
    assert "Jürgen" not in contents("figures.xlsx")


def test_the_rows_of_a_forgotten_person_are_not_counted_as_unknown(owl, workspace):
    with Classifier.open(workspace) as classifier:
        file = classifier.keep(TICKETS.assign(customer=["Quarrell", "a", "b", "c"]), "tickets", "text")
        unknown = (file.answers()["outcome"][1:] == "unknown").sum()
        classifier.forget("Quarrell")
    said = owl("files", "export", workspace, "tickets", "--masked", "-o", "coded.csv").err
    assert f" {unknown} unknown, 1 erased." in said
    assert "can slip through" in said


def test_formulas_are_guarded_when_standard_output_is_a_file_unless_verbatim(owl, workspace):
    def redirected(mode, *options):
        with Path("out.csv").open(mode, encoding="utf-8") as file, redirect_stdout(file):
            owl("predict", workspace, "sums.csv", *options)
        return Path("out.csv").read_bytes()

    Path("sums.csv").write_text("text\n=1+1\n")
    exact = owl("predict", workspace, "sums.csv").out
    assert pd.read_csv(io.StringIO(exact))["text"].tolist() == ["=1+1"]
    assert redirected("w", "--verbatim") == exact.encode()
    assert b"\n'=1+1," in redirected("w")
    assert read_table("out.csv")["text"].tolist() == ["=1+1"]
    assert redirected("a").count(codecs.BOM_UTF8) == 1
