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


def test_a_survey_is_weighted_filtered_and_titled(owl, workspace):
    rows = ["text,w,site", "Where is it?,2,A", "-99,,A", "It broke,1,B", "Refund me,x,C"]
    Path("survey.csv").write_text("\n".join(rows), "utf-8")
    asked = "report", workspace, "survey.csv", "--weight", "w"
    made = owl(*asked, "--where", "site=A", "--where", "site=B", "--title", "Spring", "--comment", "A good start.")
    said = " ".join(made.out.split())
    assert said.startswith("Spring The base is 2 texts in the column “text”.")
    assert "effective base of 2. A good start." in said
    assert "“x” in line 5 of “survey”" in " ".join(owl(*asked).err.split())
    assert "--where region=North" in owl(*asked, "--where", "site").err


def test_the_coded_file_can_have_its_unsure_rows_filled_in(owl, workspace):
    Path("vague.csv").write_text("text\nWhere is the refund for my package?\nMy package\nI want my money", "utf-8")
    owl("settings", workspace, "--threshold", "0.999")
    owl("files", "keep", workspace, "vague.csv")
    for command in ("predict", workspace, "vague.csv"), ("files", "export", workspace, "vague"):
        assert owl(*command, "--fill-unsure").out.count("unsure (filled in)") == owl(*command).out.count("unsure") > 0
