import re

import pandas as pd
import pytest

from owl_core import charts
from owl_core.experiments import SweepSettings
from owl_core.experiments.paper_table import METHODS, beside_the_paper, published_table_2, table_2
from owl_core.training.run import Epoch

SCORES = ["run", "weighted_f1", "macro_f1"]
CROSS = pd.DataFrame(
    [(1, 9, 1, 60, 90), (5, 1, 1, 50, 40), (5, 9, 1, 70, 60), (10, 9, 1, 75, 60), (5, 9, 2, 90, 60)],
    columns=["k", "n", *SCORES],
)
TRIALS = pd.DataFrame(
    [("OWL-default", 2, 1, 80, 70), ("DOC-Enc", 2, 1, 50, 40), ("DOC-Enc", 2, 2, 52, 40), ("DOC-Enc", 10, 1, 9, 8)],
    columns=["method", "seen", *SCORES],
)


def test_the_lowest_validation_loss_is_starred():
    training, validation, star = charts.loss_curves([Epoch(3, 2), Epoch(2, 1), Epoch(1, 1.5)]).data
    assert (training.y, validation.y, star.x) == ((3, 2, 1), (2, 1, 1.5), (2,))


def test_each_line_holds_the_other_setting_at_the_centre_in_a_band_of_one_deviation():
    band, by_k, _, by_n = charts.sweep_lines(CROSS).data
    assert (by_k.x, by_k.y) == ((1, 5, 10), (60, 80, 75))
    assert (by_n.x, by_n.y) == ((1, 9), (50, 80))
    assert band.y == pytest.approx((60, 80 + 200**0.5, 75, 75, 80 - 200**0.5, 60))


def test_the_grid_stars_the_best_mean_and_leaves_cells_not_run_empty():
    [grid] = charts.sweep_grid(CROSS).data
    assert list(map(list, grid.z)) == [[None, 50, None], [60, 80, 75]]
    assert "★" in grid.text[1][1]
    assert "★" in charts.sweep_grid(CROSS, "macro_f1").data[0].text[1][0]


@pytest.mark.parametrize("rows", [0, 1])
def test_a_sweep_that_has_barely_begun_has_the_axes_of_its_plan(rows):
    plan = SweepSettings(k=(1, 5, 20), n=(9,))
    assert charts.sweep_lines(CROSS[:rows], plan=plan).layout.xaxis.tickvals == (1, 5, 20)
    assert len(charts.sweep_grid(CROSS[:rows], plan=plan).data[0].z[0]) == 3


def test_the_sweeps_page_loads_nothing_and_shows_its_title_as_text():
    page = charts.sweep_page(CROSS, "<img src=x>")
    assert "<h1>&lt;img src=x&gt;</h1>" in page
    assert not re.search(r"<script[^>]*\ssrc=", page)
    assert "best at k = 5, n = 9" in page


def test_an_unfinished_sweeps_page_says_so_and_has_the_lines_of_its_plan():
    plan = SweepSettings(k=(1, 5), n=(9,), runs=1)
    first = pd.DataFrame([(1, 9, 1, 70.0, 60.0)], columns=CROSS.columns)
    page = charts.sweep_page(first, plan.title("tickets.csv"), plan)
    assert "<h1>Partial: The paper matcher with the fast encoder, on tickets.csv</h1>" in page
    assert all(words in page for words in ("1 of 2 scores", "best so far at k = 1", "with k = 5"))
    assert "best at" not in page


def test_table_2_has_the_papers_order_and_no_deviation_for_one_run():
    table = table_2(TRIALS)
    assert list(table.columns[::2]) == ["Weighted F1, 2 seen", "Weighted F1, 10 seen"]
    assert table.reset_index().to_numpy().tolist() == [
        ["DOC-Enc", "51.00 (1.41)", "40.00 (0.00)", "9.00", "8.00"],
        ["OWL-default", "80.00", "70.00", "", ""],
    ]
    assert table_2(TRIALS[:0]).empty


def test_the_papers_figures_cover_its_13_methods():
    table = published_table_2()
    assert tuple(table.index) == METHODS[:13]
    assert table.loc["L2AC-k5-n9", "Weighted F1, 25 seen"] == "93.07 (0.33)"


def test_each_column_is_followed_by_the_papers_for_the_same_share_of_seen_classes():
    table = beside_the_paper(TRIALS, "macro_f1")
    assert list(table.columns[:2]) == ["This run, 2 seen", "The paper, 25 seen"]
    assert table.iloc[:, :2].to_numpy().tolist() == [["40.00 (0.00)", "75.09 (0.33)"], ["70.00", ""]]


def test_each_share_of_seen_classes_is_drawn_beside_the_papers():
    measured = [dots for dots in charts.method_dots(TRIALS).data if dots.name == "This run"]
    assert [(dots.xaxis, dots.x) for dots in measured] == [("x", (51, 80)), ("x2", (9,))]
    assert len(charts.method_dots(TRIALS[:0]).data) == 3
