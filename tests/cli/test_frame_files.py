from pathlib import Path

import pytest

from owl_core import Classifier

FRAME = "label,description\nFees,Charges and invoices\nOther,Anything else\nParcels,Late or lost deliveries\n"


def test_a_frame_is_added_and_exported_and_leaves_the_encoder_to_the_first_texts(owl):
    Path("list.csv").write_text(FRAME)
    added = owl("add", "new.owl", "list.csv")
    assert "2 new classes with no examples" in added.out
    assert "“Other” won't be a class" in added.err
    with Classifier.open("new.owl") as classifier:
        assert classifier.class_sizes == {"Fees": 0, "Parcels": 0}
        assert classifier.encoder_for(["荷物がまだ届いていません"], ["Parcels"]) == "multilingual"
    owl("describe", "new.owl", "Other")
    assert "won't be a class" not in owl("add", "new.owl", "list.csv").err
    assert sorted(owl("export", "new.owl", "--frame").out.splitlines()[1:]) == FRAME.splitlines()[1:]


@pytest.mark.parametrize("line", ["Miscellaneous", "Unlabelled", "UNCLASSIFIED"])
def test_the_command_leaves_out_the_lines_of_a_frame_that_the_page_does(owl, line):
    Path("list.csv").write_text(FRAME.replace("Other", line))
    assert f"“{line}” won't be a class" in owl("add", "new.owl", "list.csv").err
    with Classifier.open("new.owl") as classifier:
        assert classifier.classes == ["Fees", "Parcels"]
