from owl_core import Classifier

CODED = b"text,Staff,Food\nKind people,1,0\nKind people but cold soup,1,1\nNo comment,0,0\nCold soup,0,1\n"


def test_a_coded_survey_becomes_a_multi_label_workspace(analyst):
    analyst.open("classes")
    analyst.upload("coded.csv", CODED)
    analyst.sees("Some texts seem to have several classes")
    analyst.page.get_by_text("A text can have several classes", exact=True).click()
    analyst.sees("4 new examples in 2 classes (2 new); 1 counter-example.")
    analyst.press("Add 4 examples")
    analyst.sees("Several classes for a text")
    with Classifier.open(analyst.server.home / "workspaces/coded.owl", create=False) as made:
        assert (made.multi_label, made.counter_examples) == (True, ["No comment"])
