import io

import openpyxl
import pandas as pd


def test_files_for_each_class_go_in_and_a_workbook_comes_out(analyst):
    analyst.open("classes")
    files = {"Pets.txt": b"My cat is ill\n\nMy dog barks, a lot\n", "pets.txt": b"Feeding a rabbit\n"}
    analyst.the(analyst.page.get_by_test_id("stMain").locator("input[type=file]")).set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": contents} for name, contents in files.items()]
    )
    analyst.sees("These differ only in letter case or spacing")
    analyst.sees("3 new examples in 2 classes")
    analyst.page.get_by_text("Merge each pair").click()
    analyst.sees("3 new examples in 1 class")
    analyst.sees("1 row left out, and why")

    table = pd.DataFrame({"id": ["007"], "text": ["=1+1 café"], "amount": [-5]})
    with pd.ExcelWriter(book := io.BytesIO(), engine_kwargs={"options": {"strings_to_formulas": False}}) as sheets:
        table[["id"]].to_excel(sheets, sheet_name="May", index=False)
        table.to_excel(sheets, sheet_name="June", index=False)
    analyst.go_to("Classify a file")
    analyst.upload("tickets.xlsx", book.getvalue())
    analyst.choose("Sheet", "June")
    row = openpyxl.load_workbook(io.BytesIO(analyst.download("Download for Excel"))).active[2]
    assert [(cell.value, cell.data_type) for cell in row[:3]] == [("007", "s"), ("=1+1 café", "s"), (-5, "n")]
    analyst.press("or CSV")
    assert "007,'=1+1 café,-5," in analyst.download("CSV for a spreadsheet").decode()
