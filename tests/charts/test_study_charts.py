import subprocess
import sys

import numpy as np
import pandas as pd

from owl_core import charts
from owl_core.variables import Study

COLUMNS = {
    "baseline_rmse": [10, 8],
    "true_rmse": [6, 6],
    "gain_rmse": [3, -1],
    "gain": [3, -1],
    "gain_unlabelled": [2, 0],
    "gain_classifier": [np.nan, -1],
    "gain_regressor": [np.nan, 1],
    **dict.fromkeys(["importance_rank_real", "importance_rank_estimate", "gain_rank", "su_difference_rank"], (1, 2)),
    **dict.fromkeys(["mi_real", "mi_target_train", "mi_target_evaluation"], (0.5, 0.1)),
}
TABLE = pd.DataFrame(COLUMNS, ["<b>size</b>", "$cut$"])


def studied(table=TABLE):
    return Study(table, "<i>price</i>", "regression", 600, ["“<u>id</u>” was left out."])


def figures(table=TABLE):
    return {title: figure for title, _, figure in charts.study_figures(studied(table))}


def test_a_fall_in_error_is_drawn_as_a_gain_beside_the_true_columns():
    _, method, true = figures()["Gain in RMSE"].data
    assert (method.x, true.x) == ((3, -1), (4, 2))


def test_the_kinds_of_surrogate_are_compared_only_for_columns_with_few_levels():
    _, classifier, regressor = figures()["Classifier or regressor?"].data
    assert (classifier.x, regressor.x) == ((-1,), (1,))
    assert "Classifier or regressor?" not in figures(TABLE[:1])


def test_column_names_are_read_as_neither_html_nor_tex():
    for figure in figures().values():
        assert not set("<$") & set("".join(figure.layout.yaxis.ticktext + figure.data[1].hovertext))


def test_the_page_holds_every_chart_and_plotly_once_and_escapes_names():
    page = charts.study_page(studied())
    assert (page.count('class="plotly-graph-div"'), page.count("window.PlotlyConfig = ")) == (7, 1)
    assert not any(text in page for text in ("<script src=", "<i>price", "<u>id", "<b>size"))


def test_the_charts_load_without_scikit_learn():
    subprocess.run(
        [sys.executable, "-c", "import sys, owl_core.charts; assert 'sklearn' not in sys.modules"], check=True
    )
