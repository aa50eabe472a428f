import pandas as pd

from owl_core.charts import standing_strip, text_map
from owl_core.decision.explanation import Standing
from owl_core.results import OUTCOMES


def mapped(*rows):
    return text_map(pd.DataFrame(rows, columns=["text", "label"]).assign(x=1.0, y=2.0))


def test_the_text_is_marked_among_the_examples_even_below_zero():
    figure = standing_strip(Standing(-0.2, (0.5, 0.7), 2, 0.6), "unknown")
    assert [trace.x for trace in figure.data] == [(0.5, 0.7), (-0.2,)]
    assert figure.layout.xaxis.range[0] < -0.2


def test_the_three_outcomes_differ_in_shape():
    figures = [standing_strip(Standing(0.6, (0.5,), 2, 0.6), outcome) for outcome in OUTCOMES]
    assert len({figure.data[1].marker.symbol for figure in figures}) == 3


def test_only_inbox_items_lead_back_to_their_rows():
    examples, items = mapped(("a", "refund"), ("b", None), ("c", "refund"), ("d", None)).data
    assert examples.customdata is None
    assert items.customdata == (1, 3)


def test_html_on_the_map_is_escaped():
    figure = mapped(("<i>a</i>", "<u>"))
    assert figure.data[0].hovertext == ("<b>&lt;u&gt;</b><br>&lt;i&gt;a&lt;/i&gt;",)
    assert figure.layout.annotations[0].text == "&lt;u&gt;"


def test_many_classes_are_named_only_on_hover():
    assert not mapped(*(("a", str(number)) for number in range(100))).layout.annotations
