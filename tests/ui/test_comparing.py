import re

import pandas as pd
from streamlit.testing.v1 import AppTest

from owl_core.ui.shell.workspace import Workspace


def tab(workspace):
    from owl_core.ui.report import changes

    changes.show(workspace, list(workspace.classifier.files.values()))


def test_a_change_leads_to_the_texts_that_it_moved_in_every_file(support):
    texts = ["What are your opening hours?", "What time do you close today?"]
    for name, text in zip("ab", texts, strict=True):
        support.keep(pd.DataFrame({"text": ["Saturn has rings", text]}), name)
    support.add(texts, ["Hours"] * 2)
    app = AppTest.from_function(tab, args=(Workspace(support, None),), default_timeout=60).run()
    [moves] = (table.value for table in app.dataframe)
    assert moves.to_numpy().tolist() == [[2, "(rejected)", "Hours"]]
    cells = re.findall("<td.*?>(.*?)</td>", app.get("html")[-1].proto.body)
    assert cells == [texts[0], "(rejected)", "Hours", "2 of a", texts[1], "(rejected)", "Hours", "2 of b"]
    app.segmented_control[0].set_value("Two points in the history").run()
    app.selectbox[0].set_value(support.revision).run()
    assert not app.exception
    assert not app.dataframe
