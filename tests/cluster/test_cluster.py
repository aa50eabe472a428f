import logging
from contextlib import closing
from functools import partial
from itertools import count, repeat

import numpy as np
import pandas as pd
import psutil
import pytest

from owl_core import OwlError, experiments
from owl_core.cluster import predict
from owl_core.cluster.session import connected
from owl_core.experiments import Monitor, SweepSettings
from owl_core.experiments.cells import RESULTS_FILE
from owl_core.experiments.settings import PACES
from tests.cluster.processes import Cluster
from tests.experiments.small import BRIEF_PACE, few_intents


class StoppedError(Exception):
    pass


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start_scheduler()
        yield cluster


@pytest.fixture
def batches(incoming):
    texts = ["", *(row["text"] for row in incoming)]
    return [texts[start : start + 3] for start in range(0, 60, 3)]


@pytest.fixture
def only(cluster):
    """The address of the one worker."""
    for address in list(cluster.workers)[1:]:
        cluster.kill(address)
    return next(iter(cluster.workers), None) or cluster.start_worker()


@pytest.fixture
def pair(cluster):
    """The addresses of two workers."""
    while len(cluster.workers) < 2:
        cluster.start_worker()
    return list(cluster.workers)


def assert_alike(found, expected):
    """Compare batches of answers. Probabilities need only agree as promised, since other batches round differently."""
    for batch, expected_batch in zip(found, expected, strict=True):
        for answer, usual in zip(batch, expected_batch, strict=True):
            assert (answer.outcome, answer.best_label) == (usual.outcome, usual.best_label)
            assert answer.probability == pytest.approx(usual.probability, abs=1e-3)
            assert answer.unknown_probability == pytest.approx(usual.unknown_probability, abs=1e-3)


def holds_nothing(cluster):
    def held(dask_worker):
        from owl_core.cluster import worker

        return len(worker._opened) + len(dask_worker.data)

    tasks = cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    return not tasks and not any(cluster.client.run(held).values())


def test_with_no_worker_it_says_that_it_waits_and_goes_on_when_one_joins(cluster, support, batches, monkeypatch):
    for address in list(cluster.workers):
        cluster.kill(address)
    said, listener = [], logging.Handler()
    listener.emit = lambda record: (said.append(record.getMessage()), cluster.start_worker())
    monkeypatch.setattr(logging.getLogger("owl_core.cluster"), "handlers", [listener])

    assert_alike(predict(cluster.address, support, batches), map(support.predict, batches))
    assert said == [f"Waiting for a worker. Start one with: dask worker {cluster.address} --nthreads 1"]


def test_a_text_keeps_its_several_classes(cluster, only, support):
    support.multi_label = True
    [[answer]] = predict(cluster.address, support, [["I forgot my password. My parcel is a week late."]])
    assert sorted(answer.labels) == ["Late delivery", "Password reset"]


def test_a_sweep_on_a_worker_gives_the_local_rows_and_goes_on_after_a_stop(cluster, only, tmp_path, monkeypatch):
    monkeypatch.setitem(PACES, "quick", BRIEF_PACE)
    monkeypatch.chdir(tmp_path)  # Relative paths lead nowhere on the workers.
    intents, random = few_intents(classes=60), np.random.default_rng(0)
    words = sorted({word for text in intents.texts for word in text.lower().split()})
    lines = (" ".join([word, *map(str, random.normal(size=8))]) for word in words)
    (tmp_path / "glove.txt").write_text("\n".join(lines), encoding="utf-8")
    settings = SweepSettings(encoder="bilstm", glove="glove.txt", k=(1, 2), n=(1, 2), runs=1, pace="quick")
    here, there = tmp_path / "here", tmp_path / "there"

    def stop_after_a_cell(report):
        if report.stage.startswith("k ="):
            raise StoppedError

    local = experiments.sweep(intents, settings, here)
    with pytest.raises(StoppedError):
        experiments.sweep(intents, settings, there, Monitor(stop_after_a_cell), scheduler=cluster.address)
    assert len(pd.read_csv(there / RESULTS_FILE)) == 1
    reports = []
    remote = experiments.sweep(intents, settings, there, Monitor(reports.append), scheduler=cluster.address)

    pd.testing.assert_frame_equal(remote, local)
    assert local["macro_f1"].nunique() > 1  # Or else any weights would pass.
    assert (there / RESULTS_FILE).read_bytes() == (here / RESULTS_FILE).read_bytes()
    assert len(reports) == 4  # One a cell: nothing was trained here, not even the encoder again.
    assert reports[-1].share == pytest.approx(1)
    assert cluster.eventually(lambda: holds_nothing(cluster))


def test_killing_a_worker_at_work_and_adding_another_changes_no_answer(cluster, only, support, batches):
    def stall_on(fatal, dask_worker):
        import threading

        from owl_core.cluster import worker

        def answer(texts):
            if texts == fatal:
                dask_worker.stalled = True
                threading.Event().wait()
            return original(texts)

        [(key, original)] = worker._opened.items()
        worker._opened[key], dask_worker.stalled = answer, False

    def eventful():
        yield from batches[:8]
        cluster.client.run(stall_on, batches[8])
        yield batches[8]
        cluster.eventually(lambda: cluster.client.run(lambda dask_worker: dask_worker.stalled)[only])
        cluster.start_worker()
        cluster.kill(only)  # It holds the only copy of the snapshot, and is in the middle of a batch.
        yield from batches[9:]

    cluster.eventually(lambda: holds_nothing(cluster))
    expected = list(map(support.predict, batches))
    assert_alike(predict(cluster.address, support, eventful()), expected)
    assert only not in cluster.client.nthreads()


def test_an_endless_input_is_read_a_little_ahead_and_nothing_stays_on_the_cluster(cluster, pair, support):
    taken, before = count(), support.predict(["Where is my parcel?"])
    endless = (batch for batch, _ in zip(repeat(["Where is my parcel?"]), taken, strict=False))
    with closing(predict(cluster.address, support, endless)) as answers:
        assert next(answers) == before
        support.remove_class(before[0].best_label)
        assert [next(answers) for _ in range(19)] == [before] * 19
        assert not holds_nothing(cluster)
    assert next(taken) <= 20 + 2 * 4
    assert cluster.eventually(lambda: holds_nothing(cluster))


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(("version", "found"), [("0.0.1", "has OWL 0.0.1"), (None, "has no OWL")])
def test_a_worker_without_the_same_owl_is_named(cluster, pair, support, batches, version, found, late):
    def pretend(dask_worker):
        from importlib.metadata import PackageNotFoundError
        from unittest.mock import patch

        dask_worker.pretence = patch("importlib.metadata.version", side_effect=repeat(version or PackageNotFoundError))
        dask_worker.pretence.start()

    def source():
        assert late, "A worker that is there from the start is checked before any work is prepared."
        cluster.client.run(pretend)
        yield from batches

    if not late:
        cluster.client.run(pretend)
    try:
        with pytest.raises(OwlError, match=f"The worker tcp://127.0.0.1:.* {found}.*Install the same OWL"):
            list(predict(cluster.address, support, source()))
    finally:
        cluster.client.run(lambda dask_worker: dask_worker.pretence.stop())


def test_long_jobs_are_each_done_once_by_several_workers(cluster, pair):
    def executed():
        return cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)

    before, as_text = executed(), partial(partial, "{1}".format)  # A worker can unpickle it without this module.
    with connected(cluster.address) as session:
        assert sorted(session.as_finished(as_text, range(4))) == list("0123")
    assert all(executed()[address] > before[address] for address in pair)


def test_the_test_cluster_listens_on_loopback_only(cluster, pair):
    processes = [cluster.scheduler, *cluster.workers.values()]
    sockets = [each for process in processes for each in psutil.Process(process.pid).net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_losing_the_scheduler_is_an_error_and_not_a_wait(cluster, pair, support, batches, monkeypatch, caplog):
    """This one is last, since it ends the cluster."""

    def source():
        yield from batches
        cluster.client.close()
        cluster.scheduler.kill()
        yield from batches

    monkeypatch.setattr("owl_core.cluster.session._SECONDS_TO_CONNECT", 1)
    monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [caplog.handler])
    with pytest.raises(OwlError, match="was lost"):
        list(predict(cluster.address, support, source()))
    assert "Traceback" not in caplog.text
