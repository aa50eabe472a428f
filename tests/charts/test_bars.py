import pytest

from owl_core import ClassScore, Explanation, Prediction, Share
from owl_core.charts import probability_bars, share_bars
from owl_core.reporting import Line


def lines(names):
    return [Line(name, Share(0.2, 0.1, 0.4), []) for name in names]


def explained(probabilities, threshold=0.5, none=0.0):
    scores = tuple(ClassScore(label, probability, ()) for label, probability in probabilities.items())
    return Explanation("a text", Prediction(scores[0].label, scores[0].probability, threshold, none), scores)


def test_the_likeliest_classes_are_drawn_from_the_top_with_the_threshold():
    figure = probability_bars(explained({"refund": 0.8, "delivery": 0.3, "login": 0.1}, threshold=0.7), limit=2)
    assert figure.data[0].x == (0.8, 0.3, 0)
    assert figure.layout.yaxis.ticktext == ("refund", "delivery", "None of your classes")
    assert figure.layout.yaxis.autorange == "reversed"
    assert {line.x0 for line in figure.layout.shapes} == {0.7}


def test_the_threshold_crosses_the_bars_that_pass_it_and_no_other_bars_note():
    figure = probability_bars(explained({"refund": 0.8, "delivery": 0.49, "login": 0.1}))
    crossed = [any(line.y0 < row + 0.3 and row - 0.3 < line.y1 for line in figure.layout.shapes) for row in range(3)]
    assert crossed == [True, False, False]


def test_the_three_outcomes_differ_by_word_and_shape():
    [accepted] = probability_bars(explained({"refund": 0.6})).data
    [unsure] = probability_bars(explained({"refund": 0.4}, none=0.2)).data
    [unknown] = probability_bars(explained({"refund": 0.1}, none=0.9)).data
    assert (accepted.text[0], unsure.text[0], unknown.text[1]) == ("60% ✓ accepted", "40% ? unsure", "90% ✕ unknown")
    assert len({accepted.marker.pattern.shape[0], unsure.marker.pattern.shape[0], unknown.marker.pattern.shape[1]}) == 3


def test_the_chance_of_no_class_is_an_outline_beside_an_accepted_class():
    [bars] = probability_bars(explained({"refund": 0.3}, threshold=0.2, none=0.7)).data
    assert bars.text == ("30% ✓ accepted", "70%")
    assert bars.marker.color[1] == "rgba(0,0,0,0)"


def test_a_threshold_between_whole_percentages_is_named_exactly():
    assert probability_bars(explained({"refund": 0.9}, 0.873)).layout.annotations[0].text == "threshold 87.3%"


def test_labels_that_look_like_numbers_or_like_each_other_keep_their_own_bars():
    figure = probability_bars(explained({"1.10": 0.9, "1.1": 0.5, "x" * 80 + "a": 0.2, "x" * 80 + "b": 0.1}))
    assert figure.layout.yaxis.type == "category"
    assert figure.layout.yaxis.ticktext[:2] == ("1.10", "1.1")
    assert len(set(figure.data[0].y)) == len(set(figure.layout.yaxis.ticktext)) == 5


def test_html_in_a_label_is_escaped():
    label = "<b>a & b</b>"
    for figure in (probability_bars(explained({label: 0.9})), share_bars(lines([label]))):
        assert "&lt;b&gt;a &amp; b&lt;/b&gt;" in figure.layout.yaxis.ticktext
        assert "<" not in "".join(figure.data[0].hovertext)


def test_no_class_keeps_its_bar_however_many_classes_there_are():
    figure = share_bars(lines([*(f"class {number}" for number in range(2000)), None]), limit=1)
    assert figure.layout.yaxis.ticktext == ("class 0", "None of these")
    assert figure.data[0].customdata == (0, 2000)
    assert "1,999 smaller classes" in figure.layout.xaxis.title.text


def test_real_names_are_shown_whole_in_rows_that_are_tall_enough():
    names = [
        f"Problems with paying back a {kind} loan, {when} its final date"
        for kind in ("car", "home")
        for when in ("before", "after")
    ]
    for draw in (
        lambda some: share_bars(lines(some)),
        lambda some: probability_bars(explained(dict.fromkeys(some, 0.2))),
    ):
        layout = draw(names).layout
        assert [tick.replace("<br>", " ") for tick in layout.yaxis.ticktext[:4]] == names
        assert max(len(line) for tick in layout.yaxis.ticktext for line in tick.split("<br>")) <= 26
        assert layout.height >= draw(list("abcd")).layout.height + 4 * 2 * 15


@pytest.mark.parametrize("repeats", [2, 20])
def test_very_long_names_keep_the_words_that_tell_them_apart(repeats):
    subjects, padding = ("mortgage", "student", "vehicle"), "a problem with paying back " * repeats
    ticks = share_bars(lines([f"{padding}{subject} loans, {padding}" for subject in subjects])).layout.yaxis.ticktext
    assert all(subject in tick and tick.count("<br>") == 2 for subject, tick in zip(subjects, ticks, strict=True))
