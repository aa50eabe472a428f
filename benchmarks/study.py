"""The new-variable paper's study on its three available tables. A folder, if named, gets each one's table and page."""

import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.common import data_file, machine
from owl_core.charts import study_page
from owl_core.variables import Study, study

TARGETS = {"airline": "satisfaction", "brilliant_diamonds": "price", "creditcard": "Class"}
CORRELATED = [
    ("mi_target_train", "mi_target_evaluation"),
    ("importance_rank_real", "importance_rank_estimate"),
    ("gain", "su_difference"),
    ("gain", "mi_real"),
]


def summary(result: Study) -> list[str]:
    table, few = result.table, result.table.dropna(subset="gain_classifier")
    wins = {f"Gain in {name}": table[f"gain_{measure}"] > 0 for measure, name in result.measures.items()}
    wins["Unlabelled rows help"] = table["gain_unlabelled"] > table["gain"]
    wins["The classifier beats the regressor"] = few["gain_classifier"] > few["gain_regressor"]
    return [
        *(f"{what}: {won.sum()} of {len(won)} columns" for what, won in wins.items()),
        f"Median gain in {result.measure}: {table['gain'].median():.4f}",
        *(f"Rank correlation of {a} and {b}: {table[a].corr(table[b], method='spearman'):.2f}" for a, b in CORRELATED),
    ]


if __name__ == "__main__":
    print(machine())
    for name, target in TARGETS.items():
        start = time.process_time()
        result = study(pd.read_csv(data_file(name)), target)
        print(f"\n{name}: {result.rows:,} rows, {time.process_time() - start:.0f} s of CPU")
        print(result.table.round(4).to_csv(), *summary(result), sep="\n", flush=True)
        for folder in map(Path, sys.argv[1:]):
            folder.mkdir(parents=True, exist_ok=True)
            result.table.to_csv(folder / f"{name}.csv")
            (folder / f"{name}.html").write_text(study_page(result), encoding="utf-8")
