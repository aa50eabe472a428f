"""What a page asks about uploaded files."""

import pytest

from owl_core import Classifier
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSES, NEW_VARIABLE
from owl_core.variables import Example
from tests.ui.test_files import said

SEVERAL = {
    "joined": "text,label\nKind,Staff\nKind but cold,Staff|Food\nCold,Food\n",
    "listed": "text,label\nKind,Staff\nKind but cold,\"['Staff', 'Food']\"\nCold,Food\n",
    "columns": "text,Staff,Food\nKind,1,0\nKind but cold,1,1\nCold,0,1\n",
    "rows": "text,label\nKind but cold,Staff\nKind but cold,Food\nRude but tasty,Staff\nRude but tasty,Food\n",
}


def labelled(controls, label):
    return next(control for control in controls if control.label.startswith(label))


def upload(app, slot, name, contents):
    app.session_state[slot] = Upload(name, contents.encode())
    return app.run()


@pytest.mark.parametrize("layout", SEVERAL)
def test_several_classes_are_asked_about_once_and_no_longer_when_answered(visit, layout):
    def questions():
        bodies = [element.proto.body for element in app.get("html")]
        return [body for body in bodies if "seem to have several" in body or "hold several" in body]

    app = visit(CLASSES, state={"examples-file": Upload("in.csv", SEVERAL[layout].encode())})
    assert len(questions()) == 1
    labelled(app.checkbox, "A text can have several classes").check().run()
    assert questions() == []
    assert "4 new examples in 2 classes" in said(app)


def test_blank_rows_are_asked_about_and_a_vote_is_shown(visit):
    blanks = "".join(f"Answer {number},\n" for number in range(6))
    survey = f"text,label\nNothing,Happy\nNothing,Sad\n{blanks}Nothing,Happy\nMeh,Happy|Sad\n"
    app = visit(CLASSES, state={"examples-file": Upload("in.csv", survey.encode())})
    labelled(app.checkbox, "A text can have several classes").check().run()
    assert "6 of the 10 rows of in.csv have no class filled in" in said(app)
    labelled(app.radio, "What do these rows mean?").set_value("no-class").run()
    assert "6 counter-examples" in said(app)
    labelled(app.radio, "What do these rows mean?").set_value("not-coded").run()
    assert "counter-example" not in said(app)
    assert [["Nothing", "Most rows give it “Happy”."]] in [each.value.to_numpy().tolist() for each in app.dataframe]


def test_doubtful_columns_and_a_stored_text_are_asked_about(visit):
    tickets = "Subject,Description,Tags,Group\nStuck,The lift is stuck,web,{}\nCold,No hot water,app,Water\n"
    path = workspace_files.create("flats")
    app = visit(CLASSES, "flats.owl", {"examples-file": Upload("may.csv", tickets.format("Lift").encode())})
    assert "Which column holds the classes?" in said(app)
    assert "“Lift”, “Water”" in said(app)
    labelled(app.selectbox, "Column of classes").select("Group").run()
    labelled(app.button, "Add 2 examples").click().run()
    with Classifier.open(path) as classifier:
        assert classifier.class_sizes == {"Lift": 1, "Water": 1}

    upload(app, "examples-file", "june.csv", tickets.format("Repairs"))
    assert "as chosen before" in said(app)
    assert "another class to 1 stored text" in said(app)
    labelled(app.radio, "Which class is right?").set_value("Move to the file's class").run()
    assert "1 text moved from another class" in said(app)


def test_a_bad_cell_and_swapped_tables_are_pointed_out(visit):
    example = Example.generate()
    old, new = example.train[:40], example.evaluation[:40].astype(str)
    files = {"train-file": new, "new-rows-file": old}
    files = {slot: Upload("in.csv", table.to_csv(index=False).encode()) for slot, table in files.items()}
    app = visit(NEW_VARIABLE, state=files)
    assert "the old rows have “traffic”. The two tables may be swapped" in said(app)

    app.session_state["train-file"] = files["new-rows-file"]
    new.loc[0, "hour"] = "noon"
    upload(app, "new-rows-file", "bad.csv", new.to_csv(index=False))
    labelled(app.selectbox, "Column to predict").select("late").run()
    assert "line 2 of bad.csv has “noon”" in said(app)
