from pathlib import Path


def test_a_report_takes_kept_files_and_tables_and_changes_nothing(owl, workspace):
    assert "keeps no files" in owl("report", workspace).err
    owl("files", "keep", workspace, "texts.csv", "--name", "Week 1")
    history = owl("history", workspace).out

    made = owl("report", workspace, "Week 1", "examples.csv", "--by", "label", "-o", "r.html", "-o", "r.xlsx")
    assert made.code == 0
    assert "Nothing is new in the 6 texts of “examples”" in made.out
    assert "too few labelled examples" in made.err
    assert "Where is my package?" in Path("r.html").read_text("utf-8")
    assert Path("r.xlsx").read_bytes().startswith(b"PK")

    assert owl("report", workspace, "--no-texts", "-o", "r.html").code == 0
    assert "package" not in Path("r.html").read_text("utf-8")
    assert "Did you mean “Week 1”?" in owl("report", workspace, "Week 2").err
    assert "HTML or a workbook" in owl("report", workspace, "-o", workspace).err
    assert owl("history", workspace).out == history
