import re

from owl_core import charts
from owl_core.evaluation.evaluation import Evaluation
from owl_core.evaluation.health import ClassHealth, Health
from owl_core.results import Prediction

MARKUP = "<img src=x>"


def evaluation_of(pairs, probability=0.9):
    classes = sorted({label for pair in pairs for label in pair})
    answers = [Prediction(answer, probability, 0.5) for _, answer in pairs]
    return Evaluation(classes, [MARKUP] * len(pairs), [truth for truth, _ in pairs], answers, 0.5, (MARKUP,))


def test_of_two_thousand_classes_the_most_confused_are_named_and_every_text_is_counted():
    pairs = [(f"{number:04}", f"{number:04}") for number in range(2000)] + [("1999", "0777")] * 3
    figure = charts.confusion_matrix(evaluation_of(pairs), limit=2)
    assert figure.layout.yaxis.ticktext == ("0777", "1999", "1,998 other classes", "No class")
    assert [list(row) for row in figure.data[0].text[:3]] == [
        ["1", "", "", ""],
        ["3", "1", "", ""],
        ["", "", "1,998", ""],
    ]


def test_long_names_are_whole_on_both_axes_of_the_matrix():
    names = [f"Problems with paying back a car loan, {when} its final date" for when in ("after", "before")]
    layout = charts.confusion_matrix(evaluation_of([names, names[::-1]])).layout
    for axis in (layout.xaxis, layout.yaxis):
        assert [tick.replace("<br>", " ") for tick in axis.ticktext[:2]] == names


def test_the_threshold_is_marked():
    [line] = charts.coverage_and_errors(evaluation_of([("a", "a")]).at(0.7)).layout.shapes
    assert line.x0 == 0.7


def test_the_charts_are_drawn_when_nothing_is_accepted():
    evaluation = evaluation_of([("a", "a")], probability=0.0)
    assert [bool(exhibit.draw(evaluation).data) for exhibit in charts.exhibits(evaluation)] == [True] * 3


def test_a_class_that_cannot_be_tested_says_so():
    health = Health((ClassHealth(MARKUP, 1, 0, 0, 0), ClassHealth("b", 4, 4, 3, 1)), (), (), ())
    figure = charts.recall_bars(health)
    assert figure.data[0].text == ("can't be tested", "75% (3 of 4)")
    assert "<" not in figure.layout.yaxis.ticktext[0]


def test_the_report_has_each_class_and_the_unknown_labels():
    answers = [Prediction(MARKUP, 0.9, 0.5)] * 2
    page = charts.evaluation_page(Evaluation([MARKUP, "b"], ["x", "y"], [MARKUP, MARKUP.upper()], answers, 0.5), "")
    assert all(part in page for part in ("<td>66.7</td>", "Near miss of", "<td>row 2</td>", "1 of your 2 classes"))
    assert MARKUP not in page
    assert MARKUP.upper() not in page


def test_the_report_escapes_every_text_and_links_to_nothing():
    page = charts.evaluation_page(evaluation_of([(MARKUP, "b"), ("b", MARKUP)]), MARKUP)
    assert MARKUP not in page
    assert "\\u003cimg src=x" not in page
    assert "2 mistakes" in page
    assert not re.search(r"<(script|link)[^>]* (src|href)=", page)


def test_the_report_keeps_the_line_breaks_of_a_text():
    evaluation = Evaluation(
        ["a", "b"], ["Dear all,\nThe lamp broke.\nIt was new."], ["a"], [Prediction("b", 0.9, 0.5)], 0.5
    )
    assert "<td>The lamp broke.\nIt was new.</td>" in charts.evaluation_page(evaluation, "")
