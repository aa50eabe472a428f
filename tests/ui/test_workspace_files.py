import tempfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from owl_core import Classifier, OwlError
from owl_core.ui.shell import workspace_files

PIECES = [
    "..",
    ".",
    "/",
    "\\",
    "~",
    "C:",
    "%2f",
    "\0",
    "\n",
    " ",
    ".owl",
    "nul",
    "COM¹",
    "a",
    "\u2025",
    "\uff0f",
    "𠮷" * 30,
]
NAMES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join)


@pytest.mark.parametrize(
    "name", ["", " ", "..", "../up", "a/b", "a\\b", "C:x", ".hidden", "NUL", "con.x", "a\u202eb", "a\0b", "x" * 300]
)
def test_a_name_that_is_no_simple_file_name_is_refused(name, tmp_path):
    with pytest.raises(OwlError, match="can't be a workspace's name"):
        workspace_files.create(name)
    assert not list(tmp_path.rglob("*.owl"))


@given(NAMES)
@example("𠮷" * 60)  # Four bytes each
@example("../../outside.owl")
def test_no_typed_or_uploaded_name_leads_out_of_the_folder(name):
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch, Classifier() as empty:
        root = Path(scratch).resolve()
        patch.setenv("OWL_HOME", str(root / "far" / "down" / "in" / "home"))
        made = [workspace_files.receive(name, empty.to_bytes())]
        with suppress(OwlError):
            made.append(workspace_files.create(name))
        assert {path.resolve().parent for path in made} == {workspace_files.folder()}
        assert {path for path in root.rglob("*") if path.is_file()} == set(made)
        for path in made:
            assert PureWindowsPath(path.name).parts == (path.name,)
            assert not set(path.name) & set('<>:"|?*')


@pytest.mark.parametrize("name", ["शिकायतें", "ข้อร้องเรียน", "پیش\u200cفرض", "苦情・要望", "v1.2 (Zoë's)"])
def test_a_name_in_any_script_is_kept_whether_typed_or_uploaded(name):
    path = workspace_files.create(name)
    assert path.name == f"{name}.owl"
    assert workspace_files.receive(path.name, path.read_bytes()).name == f"{name} (2).owl"


def test_renaming_keeps_the_history_and_never_replaces_a_file_or_parts_it_from_its_journal():
    path, other = workspace_files.create("old"), workspace_files.create("Büro")
    with Classifier.open(path) as elsewhere:
        elsewhere.add(["My parcel is late"], ["Delivery"])
        for name, reason in [("Bu\u0308ro", "already"), ("../up", "can't be")]:
            with pytest.raises(OwlError, match=reason):
                workspace_files.rename(path, name)
        (journal := path.with_name("old.owl-journal")).touch()
        with pytest.raises(OwlError, match="under way"):
            workspace_files.rename(path, "new")
        journal.unlink()
        renamed = workspace_files.rename(path, "new")
        with pytest.raises(OwlError, match="moved"):
            elsewhere.add(["I was charged twice"], ["Billing"])
    assert set(path.parent.iterdir()) == {renamed, other}
    with Classifier.open(renamed) as kept:
        assert (kept.class_sizes, len(kept.history)) == ({"Delivery": 1}, 1)


def test_deleting_leaves_nothing_and_spares_the_launched_workspace(monkeypatch):
    path, launched = workspace_files.create("old"), workspace_files.create("launched")
    monkeypatch.setenv(workspace_files.LAUNCHED_VARIABLE, str(launched))
    path.with_name("old.owl-journal").touch()
    workspace_files.delete(path)
    for refused in (path, launched):
        with pytest.raises(OwlError, match="Nothing was changed"):
            workspace_files.delete(refused)
    assert list(path.parent.iterdir()) == [launched]


def test_a_taken_name_is_refused_and_its_workspace_kept(support):
    path = workspace_files.create("Büro tickets", support)
    with pytest.raises(OwlError, match="already"):
        workspace_files.create("Büro tickets")
    with Classifier.open(path) as kept:
        assert kept.classes == support.classes


def test_uploads_get_free_names_inside_the_folder(support):
    received = [workspace_files.receive("../support.owl", support.to_bytes()) for _ in range(2)]
    assert received == [workspace_files.folder() / "support.owl", workspace_files.folder() / "support (2).owl"]
    assert set(workspace_files.paths()) == set(received)


@pytest.mark.parametrize("contents", [b"", b"text,label\n" * 100])
def test_an_upload_that_is_no_workspace_is_named_and_leaves_nothing(contents, home):
    with pytest.raises(OwlError, match=r"^notes\.owl"):
        workspace_files.receive("notes.owl", contents)
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_home_that_cannot_be_written_says_what_to_set(home):
    home.write_text("a file in the folder's way")
    with pytest.raises(OwlError, match="OWL_HOME"):
        workspace_files.create("tickets")
