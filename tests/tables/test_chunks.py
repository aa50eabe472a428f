"""Decisions that depend on rows far below the first chunk."""

import io

import pytest

from owl_core import OwlError, tables

ROWS = 3000
LONG = "id,text,\n" + "".join(f"{row:05},{'plain words ' * 5},\n" for row in range(ROWS))


def test_the_whole_table_is_its_chunks_in_order():
    with tables.open_table(io.BytesIO(LONG.encode())) as file:
        chunks = list(file.chunks())
    ids = [f"{row:05}" for row in range(ROWS)]
    assert len(chunks) > 2
    assert file.rows == ROWS
    assert [cell for chunk in chunks for cell in chunk["id"]] == ids
    assert tables.read_table(LONG.encode())["id"].to_dict() == dict(enumerate(ids))


def test_a_late_accent_decides_the_encoding():
    assert tables.read_table((LONG + "1,café,\n").encode("cp1252"))["text"].iloc[-1] == "café"


def test_a_late_cell_keeps_its_unnamed_column_in_every_chunk():
    with tables.open_table((LONG + ",,\n1,hello,late\n").encode(), "in.csv") as file:
        assert {tuple(chunk) for chunk in file.chunks()} == {("id", "text", "column 3")}
    assert file.notes == (f"Left out 1 empty row of in.csv (line {ROWS + 2}).",)


@pytest.mark.parametrize("last", [b"1,a,b,c\n", b'1,"open,\n', b"1,\0,\n", "1,éé,".encode() + b"\xe9"])
def test_a_late_mistake_is_refused_on_opening_with_its_line(last):
    with pytest.raises(OwlError, match=f"ine {ROWS + 2}"), tables.open_table(LONG.encode() + last):
        pass


def test_a_file_that_shrinks_meanwhile_is_not_taken_for_whole(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text(LONG)
    with tables.open_table(path) as file:
        path.write_text(LONG[:1000])
        with pytest.raises(OwlError, match="changed while"):
            list(file.chunks())


def test_a_failure_between_chunks_leaves_the_old_file_and_no_draft(tmp_path):
    def chunks():
        yield tables.read_table(b"text\nhello\n")
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        tables.write_table(chunks(), path)
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "old"}
