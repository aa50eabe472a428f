"""How much of each class some texts hold: the census that suits the workspace, of any texts or of a kept file."""

from collections.abc import Mapping, Sequence

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import hold_out
from owl_core.reporting.census import Census, positions
from owl_core.reporting.multi_label import MultiLabelCensus
from owl_core.reporting.shares import SpotCheckedCensus
from owl_core.reporting.single_label import SingleLabelCensus
from owl_core.results import Decision
from owl_core.review.answers import top_of
from owl_core.review.kept_file import KeptFile
from owl_core.utils.text import digests
from owl_core.utils.types import Floats, Ints, Progress
from owl_core.workspace import Store, adding


def census_of_texts(
    store: Store,
    judge: Judge,
    texts: Sequence[str],
    vectors: Floats,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    positions(list(decisions), len(texts))
    ranking = judge.rank(texts, vectors, top_of(judge), progress)
    return _census(store, judge, digests(texts), ranking, decisions, progress)


def census_of(file: KeptFile, fresh: bool = True, *, progress: Progress | None = None) -> Census:
    """Count a kept file from its stored answers. Unless `fresh`, they may lag behind the examples."""
    answers = file.current_answers(progress) if fresh else file.latest_answers()
    while answers.classes != list((judge := Judge.of(file.store.snapshot())).memory.position):
        answers = file.current_answers(progress)
    return _census(file.store, judge, file.digests, answers.ranking, file.decisions, progress)


def _census(
    store: Store,
    judge: Judge,
    hashes: Ints,
    ranking: Ranking,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    found = hold_out(judge, enough=_ENOUGH_TESTED, progress=progress).independent
    census = (MultiLabelCensus if found.multi_label else SingleLabelCensus).of(judge, hashes, ranking, decisions, found)
    return SpotCheckedCensus.of(census, judge.memory, adding.proposed(store), decisions)
