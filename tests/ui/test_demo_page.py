import re

from selectolax.lexbor import LexborHTMLParser

from owl_core.tables import read_table
from owl_core.ui.shell.demo import EXAMPLES
from owl_core.ui.shell.navigation import CLASSES, OPEN_WORLD_DEMO


def test_the_demo_plays_through_and_leaves_the_workspace_alone(visit):
    app = visit(OPEN_WORLD_DEMO)

    def press(label):
        next(button for button in app.button if button.label == label).click().run()

    def shown(selector=".owl-headline"):
        page = LexborHTMLParser("".join(element.proto.body for element in app.get("html")))
        return [node.text() for node in page.css(selector)]

    assert "A help desk sorts its tickets" in shown()[0]
    press("Next")
    assert re.search(r"texts arrive, and OWL rejects [1-9]", shown()[0])
    press("Next")
    assert "The rejected texts form" in shown()[0]
    name = shown(".owl-groups b")[0]

    press("Accept the group")
    assert re.match(r"A new class in [\d,]+ ms", shown()[0])
    assert sum(name in cell for cell in shown("td.accepted")) == len(shown("td.misfiled")) > 0
    press("Next")
    recognised, total = re.match(r"Fresh texts, never stored: OWL recognises (\d+) of (\d+)", shown()[0]).groups()
    assert int(recognised) > int(total) / 2

    press("Next")
    assert re.search(
        r"in week 4 the report flags “.*locker.*Made a class, it gets 1[4-9] of", shown()[0], re.IGNORECASE
    )
    assert shown(".owl-weeks b").count("Nothing is new") == 2

    press("Back")
    assert "Fresh texts, never stored" in shown()[0]
    press("Reset")
    assert "Step 1 of 6" in [caption.value for caption in app.caption]
    app.switch_page(CLASSES.script).run()
    press("Export for Excel")
    [export] = app.session_state["pressed-downloads"].values()
    assert read_table(export.make()).equals(read_table(EXAMPLES))
