import pandas as pd

from owl_core import Classifier
from owl_core.ui.shell import navigation, workspace_files


def test_a_person_is_erased_only_after_what_would_go_was_shown(visit):
    with Classifier.open(path := workspace_files.create("support")) as classifier:
        classifier.add(["Anna Berg was charged twice", "Why this fee?", "Where is it?"], ["billing", "billing", "post"])
    app = visit(navigation.TRY_A_TEXT, path.name)

    def buttons(label):
        return [each for each in app.button if each.label == label]

    def find(text):
        next(each for each in app.text_input if each.label.startswith("Name, e-mail")).set_value(text)
        buttons("Find")[0].click().run()
        return buttons("Erase for good")

    buttons("Forget a person")[0].click().run()
    assert not buttons("Erase for good")
    assert not find("Nobody Atall")
    assert find("e")[0].disabled
    [erase] = find("anna berg")
    [shown] = [each.value for each in app.dataframe if "What" in each.value]
    assert shown.to_numpy().tolist() == [["example", "billing", "Anna Berg was charged twice"]]
    assert b"Anna Berg" in path.read_bytes()
    erase.click().run()
    assert not app.exception
    assert not buttons("Erase for good")
    assert b"Anna Berg" not in path.read_bytes()


def test_no_empty_table_is_shown_when_only_a_hash_would_go(visit):
    with Classifier.open(path := workspace_files.create("support")) as classifier:
        classifier.add(["Why this fee?", "Where is it?"], ["billing", "post"])
        classifier.collect(["Anna Berg bakes bread"])
        classifier.dismiss()
        classifier.clear_history()
    app = visit(navigation.TRY_A_TEXT, path.name)
    next(each for each in app.button if each.label == "Forget a person").click().run()
    next(each for each in app.text_input if each.label.startswith("Name, e-mail")).set_value("Anna Berg")
    next(each for each in app.button if each.label == "Find").click().run()
    assert "Erase for good" in [each.label for each in app.button]
    assert not [each for each in app.dataframe if "What" in each.value]


def test_erased_rows_are_not_counted_on_the_page(visit):
    with Classifier.open(path := workspace_files.create("support")) as classifier:
        classifier.add(["Why this fee?", "Where is it?"], ["billing", "post"])
        classifier.keep(pd.DataFrame({"text": ["Why this fee?", "Where is it?", "Anna Berg"]}), "Week", "text")
        classifier.forget("Anna Berg")
    app = visit(navigation.CLASSIFY_A_FILE, path.name)
    assert not app.exception
    counts = {each.label: each.value for each in app.metric}
    assert counts == {"✓ Accepted (100%)": "2", "? Unsure (0%)": "0", "✕ Unknown (0%)": "0"}
