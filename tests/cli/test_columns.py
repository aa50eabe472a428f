from pathlib import Path

from owl_core import Classifier

TICKETS = """\
Id,Subject,Description,Tags,Group,Agent comment
1,Locked out,My password stopped working,web vip,login,Sent a link
2,Fee,There is a fee that I never agreed to,web,billing,
"""


def test_a_question_is_asked_once_for_each_header(owl, workspace):
    Path("may.csv").write_text(TICKETS)
    asked = owl("add", workspace, "may.csv")
    assert asked.code == 1
    assert "--label-column Tags: “web vip”, “web”\n  --label-column Group: “login”, “billing”" in asked.err
    assert owl("add", workspace, "may.csv", "--label-column", "group").code == 0
    Path("june.csv").write_text(TICKETS.replace("Locked out", "No entry"))
    for command in ("add", "evaluate"):
        assert "labels from “Group”, as chosen before" in owl(command, workspace, "june.csv").err
    assert "No entry\nMy password stopped working" in owl("export", workspace).out

    Path("survey.csv").write_text("What is wrong?,Any comments?\nMy parcel is a week late,no\n")
    assert "--text-column 'What is wrong?': “My parcel" in owl("predict", workspace, "survey.csv").err
    owl("predict", workspace, "survey.csv", "--text-column", "What is wrong?", "-o", "results.csv")
    assert "labels from “prediction”" in owl("add", workspace, "results.csv").err
    for command in ("predict", "discover"):
        assert "texts from “What is wrong?”, as chosen before" in owl(command, workspace, "survey.csv").err


def test_corrected_results_move_a_stored_text_only_when_asked(owl, workspace):
    Path("fixed.csv").write_text(
        "text,prediction,best_class,probability,rejected,outcome\n"
        "Where is my package?,billing,007,0.9,false,accepted\n"
        "A new fee,billing,007,0.6,false,accepted\n"
        "Saturn has rings,,007,0.1,true,unknown\n"
    )

    def sizes_after(*options):
        outcome = owl("add", workspace, "fixed.csv", *options)
        assert options or ("--move" in outcome.err and "--keep-stored" in outcome.err and outcome.code == 1)
        return owl("classes", workspace).out.split()[1:]

    assert sizes_after() == ["007,3", "billing,3"]
    assert sizes_after("--keep-stored") == ["007,3", "billing,4"]
    assert sizes_after("--move") == ["007,2", "billing,5"]


def test_an_export_keeps_descriptions_and_classes_without_examples(owl, workspace):
    owl("describe", workspace, "billing", "Fees and invoices")
    owl("describe", workspace, "Other")
    owl("export", workspace, "-o", "all.xlsx")
    assert "Warning" not in owl("add", "copy.owl", "all.xlsx").err
    with Classifier.open(workspace) as original, Classifier.open("copy.owl") as copy:
        assert copy.class_sizes == original.class_sizes == {"007": 3, "billing": 3, "Other": 0}
        assert copy.descriptions == original.descriptions
