"""Macro-F1 of OWL and its peers on the same splits, with rejection as one more class.

A peer is scored as it comes, at a threshold of 0.5 if it has none of its own (as it comes, it then rejects nothing),
and at thresholds tuned on validation rows. OWL is never tuned. The peers' environments and answers are kept in
`.peers`, so a run resumes. Nearest neighbours and logistic regression need the project's `encoders` extra.
"""

import argparse
import sys
from dataclasses import fields

import pandas as pd

from benchmarks.peers.catalogue import METHODS
from benchmarks.peers.runner import answers
from benchmarks.peers.scoring import scores
from benchmarks.peers.trials import Settings, trial

SETS = ["banking77", "clinc150", "stackoverflow20"]


def compare(methods: list[str], sets: list[str], seeds: int, settings: Settings) -> pd.DataFrame:
    """Return the mean macro-F1 over seeds, with a row for each method and way of deciding, and a column a set."""
    trials = {(name, seed): trial(name, seed, settings) for name in sets for seed in range(seeds)}
    cells = []
    for method in methods:
        for (name, seed), drawn in trials.items():
            print(f"{method} on {name}, seed {seed}", file=sys.stderr, flush=True)
            found = scores(method, drawn, answers(method, drawn.task))
            cells += [(method, decision, name, f1) for decision, f1 in found.items()]
    rows = pd.DataFrame(cells, columns=["method", "decision", "set", "f1"])
    table = rows.pivot_table("f1", index=["method", "decision"], columns="set").loc[methods]
    return table.assign(mean=table.mean(axis="columns"))


def main() -> None:
    default = Settings()
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--seeds", type=int, default=1, help="how many seeds, counted from 0")
    parser.add_argument("--shots", type=int, default=default.shots, help="examples stored for each class")
    parser.add_argument("--share", type=float, default=default.share, help="share of the classes that are seen")
    parser.add_argument("--validation-rows", type=int, default=default.validation_rows, help="0 for all")
    parser.add_argument("--test-rows", type=int, default=default.test_rows, help="0 for all")
    parser.add_argument("--setfit-steps", type=int, default=default.setfit_steps, help="0 for its whole epoch")
    options = parser.parse_args()
    settings = Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)})
    table = compare(options.methods, options.sets, options.seeds, settings)
    print(f"{settings}, seeds: {options.seeds}", table.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main()
