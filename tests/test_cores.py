import threading
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from owl_core.utils import threads


@given(costs=st.lists(st.integers(1, 10**6), max_size=40), usual=st.integers(1, 10))
def test_equal_loads_hold_every_item_once_and_none_is_empty(costs, usual):
    runs = [costs[run] for run in threads.equal_loads(costs, usual)]
    assert all(runs)
    assert [cost for run in runs for cost in run] == costs


def test_omp_num_threads_limits_the_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert set(threads.spread(lambda _: threading.get_ident(), range(8))) == {threading.get_ident()}


def test_background_work_leaves_a_core_free_in_its_own_thread_only(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = threads.allowed_cores()
    with threads.leaving_a_core_free(), ThreadPoolExecutor(1) as other:
        assert (threads.allowed_cores(), other.submit(threads.allowed_cores).result()) == (max(1, cores - 1), cores)
    assert threads.allowed_cores() == cores


def test_work_inside_the_work_starts_no_more_threads(monkeypatch):
    monkeypatch.setattr(threads, "allowed_cores", lambda: 2)
    nested = threads.spread(lambda _: set(threads.spread(lambda _: threading.get_ident(), range(4))), range(8))
    assert len(set().union(*nested)) <= 2


def test_several_cores_give_the_answers_of_one_in_the_same_order(support, incoming, monkeypatch, encode_afresh):
    texts = [
        f"{row['text']} {ending}" for ending in ("", "Thanks.", "", "Help!", "Why?", "Hi", "Ok") for row in incoming
    ]
    monkeypatch.setattr(threads, "allowed_cores", lambda: 3)
    reports = []
    answers = support.predict(texts, progress=lambda *report: reports.append(report))
    alone = [support.predict([text])[0] for text in texts[::37]]
    assert [answer.label for answer in answers[::37]] == [answer.label for answer in alone]
    assert (len(reports), reports[-1]) == (3, (len(set(texts)),) * 2)
