from pathlib import Path


def test_a_change_is_compared_on_a_table_a_kept_file_and_another_workspace(owl, workspace):
    Path("old.owl").write_bytes(Path(workspace).read_bytes())
    owl("files", "keep", workspace, "texts.csv")
    owl("rename", workspace, "007", "Post > Late")
    for arguments in (["texts.csv"], ["texts", "--change", "2"], ["texts", "--against", "old.owl"]):
        printed = owl("compare", workspace, *arguments).out
        assert "at revision 1 to support.owl at revision 2.\n1 of 3 rows got another answer." in printed
        assert "1  007 → Post > Late\n        Row 1: Where is my package?" in printed
    moved = owl("compare", workspace, "texts", "--before", "0", "--output-format", "csv").out
    assert moved.splitlines()[1:] == ["1,Where is my package?,,Post > Late,false,,"]
    assert "0 got better and 0 worse" in owl("compare", workspace, "examples.csv", "--label-column", "label").out
    assert "Did you mean “texts”?" in owl("compare", workspace, "txts").err
    assert "has the number 9" in owl("compare", workspace, "texts", "--change", "9").err
    assert "no revision 9" in owl("compare", workspace, "texts", "--before", "9").err
    assert owl("predict", workspace, "texts.csv").out.splitlines()[1].endswith(",accepted,Post")
    assert "under one parent counted as one" in owl("evaluate", workspace).out
