import subprocess
import sys
import time

import pytest

from owl_core.errors import OwlError
from owl_core.experiments import Dataset, SweepSettings, TrainSettings
from owl_core.experiments.jobs import Job, Progress, Tracker, work
from owl_core.model import read_model
from owl_core.training.run import Report
from tests.experiments.small import few_intents
from tests.servers import PATIENCE

TRAINING = TrainSettings(matcher="paper", pace="quick", k=1, n=3)
SWEEP = SweepSettings(pace="quick", k=(1,), n=(1, 3), runs=2)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("OWL_HOME", str(tmp_path))
    yield tmp_path
    for job in Job.all("train") + Job.all("sweep"):
        job.cancel()


@pytest.fixture(scope="module")
def data(encoder):
    return few_intents()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_cancelled_job_resumes_and_its_outcome_is_read_from_its_folder(data):
    job = Job.create(data, TRAINING)
    job.start()
    assert job.status.state == "running"
    job.cancel()
    assert job.status.state == "cancelled"

    job.start()
    wait_until(lambda: not job.is_running)
    assert job.status.state == "done"
    [found] = Job.all("train")
    assert found == job
    training = found.status.training
    assert training.curve[0].loss > 0
    assert 0 < training.current.macro <= 100
    assert read_model(found.model).description == training.description


def test_a_killed_job_is_interrupted_and_goes_on_with_the_rows_that_it_had(data):
    job = Job.create(data, SWEEP)
    with subprocess.Popen([sys.executable, "-m", "owl_core.experiments.jobs", job.folder]) as process:
        try:
            wait_until(lambda: job.results is not None and len(job.results) > 0)
        finally:
            process.kill()
    before = job.results
    assert job.status.state == "interrupted"
    assert len(before) < 4

    work(job.folder)
    assert job.status.state == "done"
    assert len(job.results) == 4
    assert job.results[: len(before)].equals(before)
    assert Job.all("sweep")[0].request.settings == SWEEP


def test_a_failure_is_told_in_words(data):
    job = Job.create(data, TRAINING, current=b"not a model")
    work(job.folder)
    assert job.status.state == "failed"
    assert job.status.failure.startswith("This is not an OWL model")


def test_deleting_a_running_job_leaves_none_of_its_texts(data, home):
    job = Job.create(data, TRAINING)
    job.start()
    job.delete()
    assert not job.is_running
    assert list((home / "jobs").iterdir()) == []
    with pytest.raises(OwlError, match="deleted"):
        job.start()


def test_too_few_classes_are_refused_before_a_job_is_made(home):
    with pytest.raises(OwlError, match="at least 20 classes"):
        Job.create(Dataset("tiny", list("abcd"), ["x"] * 4), TRAINING)
    assert list(home.iterdir()) == []


def test_a_damaged_job_hides_no_other(data):
    damaged, whole = Job.create(data, TRAINING), Job.create(data, TRAINING)
    (damaged.folder / "request.json").write_text("{")
    assert Job.all("train") == [whole]


def test_the_time_left_is_not_flattered_by_work_done_before_a_resume(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    tracker = Tracker(done_before=0.5)
    assert tracker.progress() == Progress("Starting", 0.5, None)
    monkeypatch.setattr(time, "monotonic", lambda: 10)
    tracker.hear(Report("Matcher", 0.75))
    assert tracker.progress() == Progress("Matcher", 0.75, 10)


def test_jobs_and_their_pages_import_no_torch():
    code = """if True:
        import sys, owl_core.experiments.jobs
        assert "streamlit" not in sys.modules
        from owl_core.ui.experiments import matcher, plots, runs
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)
