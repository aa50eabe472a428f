from benchmarks import service
from owl_core import Classifier


def test_32_clients_get_whole_answers_while_classes_come_and_go(tmp_path):
    tally = service.run(3, tmp_path)
    assert (tally.errors, tally.mixed, tally.stale) == ([], [], [])
    assert len(tally.answers) >= service.CLIENTS
    assert all(revisions[1:] for revisions in tally.changes.values())


def test_the_check_for_mixed_answers_can_fail():
    states = service.prepare(Classifier())
    _, both, _, neither = (list(state["predict"].items()) for state in states)
    whole = [service.Answer(name, at, figures) for at, state in enumerate(states) for name, figures in state.items()]
    torn = service.Answer("predict", 9, dict(both[:1] + neither[1:]))
    misdated = service.Answer("classes", 0, states[1]["classes"])
    assert service.mixed([*whole, torn, misdated], states) == [torn, misdated]
