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


def test_a_report_by_quarter_names_the_line_of_a_placeholder(owl, workspace):
    rows = ["text,created", "Where is it?,2025-03-31T10:00:00", "It broke,9999-12-31", "Refund me,2025-04-01T10:00:00"]
    Path("dated.csv").write_text("\n".join(rows), "utf-8")
    made = owl("report", workspace, "dated.csv", "--date", "created", "--period", "quarter")
    assert "the 1 text of Q2 2025" in made.out
    assert "line 3 of “dated”" in made.err
