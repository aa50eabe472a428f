"""What each kind of evidence is worth: the matcher is trained again without it, and scored on validation rows."""

from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np
import pandas as pd
import torch

from benchmarks.common import data_file, splits
from owl_core.encoders import load_encoder
from owl_core.evaluation.metrics import F1, REJECTED
from owl_core.matchers import ContextMatcher
from owl_core.matchers.evidence import by_kind, evidence
from owl_core.memory import Memory
from owl_core.training import shipped
from owl_core.training.context import Cases
from owl_core.training.corpus import Corpus
from owl_core.utils.types import Floats, Ints

KINDS = ["neighbours", "centre", "standard", "name", "whitened", "vote", "ngrams", "setting", "gibberish"]
HELD_OUT = ["hs_chapters", "cuad_clauses"]
EPISODES, HELD_OUT_EPISODES, EPOCHS = 800, 150, 4


@dataclass(frozen=True)
class Trial:
    shots: str
    memory: Memory
    features: Floats
    candidates: Ints
    answers: Ints

    def macro_f1(self, matcher: ContextMatcher, kept: Ints) -> float:
        scores = matcher.weigh(self.memory, self.candidates, self.features[..., kept]).ranked()
        return F1.of(self.answers, np.where(scores.chances()[:, 0] > 0.5, scores.candidates[:, 0], REJECTED)).macro


def trials(name: str, background: Floats) -> list[Trial]:
    rows, encoder, found = splits(name), load_encoder(), []
    stored, asked = (Corpus.encoded(encoder, rows[s]["text"], list(rows[s]["label"])) for s in ("train", "validation"))
    texts, queries = asked.queries(np.arange(1000))
    for shots, (seed, share) in product((None, 10, 1), enumerate((0.25, 0.5, 0.75) * 2)):
        seen = np.random.default_rng(seed).permutation(len(stored.names))[: round(share * len(stored.names))]
        memory = Memory(stored.seen_class(label, stored.rows[label][:shots]) for label in seen.tolist())
        candidates = memory.search.shortlist(queries)
        answers = np.array([memory.position.get(asked.names[label], REJECTED) for label in asked.labels[:1000]])
        features = evidence(memory, texts, queries, candidates, shipped.K, background)
        found.append(Trial(str(shots or "all"), memory, features, candidates, answers))
    return found


def right(matcher: ContextMatcher, cases: Cases, kept: Ints) -> float:
    """Return the percentage of full shortlists on which the likeliest outcome, a class or none, is the true one."""
    full = cases.present.all(dim=1)
    outcomes = np.pad(matcher.logits(cases.features[full].numpy()[..., kept]), [(0, 0), (0, 1)]).argmax(axis=1)
    return 100 * float(np.mean(outcomes == cases.targets[full].numpy()))


def main() -> None:
    encoder, folder = load_encoder(), data_file("hwu64").parent
    drawn = shipped.episodes(encoder, folder, [name for name in shipped.CORPORA if name not in HELD_OUT])
    background, one = drawn.background, next(iter(drawn))
    cases = Cases.of(islice(drawn, EPISODES), shipped.K, background)
    held_out = Cases.of(islice(shipped.episodes(encoder, folder, HELD_OUT), HELD_OUT_EPISODES), shipped.K, background)
    tests = [trial for name in ("banking77", "clinc150", "stackoverflow20") for trial in trials(name, background)]
    groups = by_kind(
        one.memory, one.texts, one.queries, one.memory.search.shortlist(one.queries), shipped.K, background
    )
    kinds = [kind for kind, features in groups for _ in features]
    table = {}
    for without in ["nothing", *KINDS]:
        kept = np.flatnonzero([without not in kind for kind in kinds])
        matcher = shipped.learn(replace(cases, features=cases.features[..., torch.from_numpy(kept)]), 1, EPOCHS)
        scores = pd.Series([trial.macro_f1(matcher, kept) for trial in tests]).groupby([t.shots for t in tests]).mean()
        table[f"without {without}"] = {"held-out corpora": right(matcher, held_out, kept), **scores}
    print(pd.DataFrame(table).T.round(1).to_string())


if __name__ == "__main__":
    main()
