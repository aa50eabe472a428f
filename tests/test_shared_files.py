"""Windows refuses to replace a file that is open, or to open one that is being replaced. These tests act that out."""

import errno
from pathlib import Path

import pytest

from owl_core import OwlError
from owl_core.experiments import SweepSettings
from owl_core.experiments.cells import Folder
from owl_core.experiments.jobs import Job, Progress, Request
from owl_core.utils.files import write_new, write_pieces, write_whole


@pytest.fixture
def refuse(monkeypatch):
    """Make a method of `Path` fail so many times. The list that is returned holds the refusals still to come."""
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def refuse(method, times):
        real, left = getattr(Path, method), [PermissionError(errno.EACCES, "Access is denied")] * times

        def refusing(*arguments, **options):
            if left:
                raise left.pop()
            return real(*arguments, **options)

        monkeypatch.setattr(Path, method, refusing)
        return left

    return refuse


@pytest.mark.parametrize("write", [write_whole, lambda path, contents: write_pieces(path, [contents])])
def test_a_writer_waits_for_a_reader(tmp_path, refuse, write):
    path, left = tmp_path / "file", refuse("replace", 3)
    path.write_bytes(b"old")
    write(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir()), left) == (b"new", [path], [])


def test_a_file_that_stays_open_is_kept_and_named(tmp_path, refuse):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    refuse("replace", 100)
    with pytest.raises(OwlError, match=r"file can't be written.*Close it"):
        write_whole(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_a_new_file_that_is_opened_at_once_still_counts_as_written(tmp_path, refuse):
    refuse("unlink", 100)
    write_new(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_run_and_a_page_do_not_fail_each_other(tmp_path, refuse):
    job = Job(tmp_path, Request(SweepSettings(), "data", created=None))
    writes = refuse("replace", 3)
    Folder(tmp_path, "sweep").publish([[5, 80, 70]], ["k"])
    Progress("Training", 0.5).save(tmp_path)
    reads = refuse("read_bytes", 3)
    assert job.results.to_numpy().tolist() == [[5, 80, 70]]
    assert not writes + reads
    refuse("read_bytes", 3)
    assert job.progress == Progress("Training", 0.5)
