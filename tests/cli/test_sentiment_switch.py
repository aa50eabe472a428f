import io
from pathlib import Path

import pandas as pd

from owl_core import Classifier

PRAISE, FAULT = "The delivery was wonderfully quick", "The delivery was terribly slow"
GERMAN = "Das Paket ist leider viel zu spät angekommen"


def test_results_have_sentiments_only_while_the_switch_is_on(owl, workspace):
    with Classifier.open(workspace) as classifier:
        classifier.add([PRAISE, FAULT, GERMAN], ["007"] * 3)
    Path("texts.csv").write_text(f"text\n{PRAISE}\n{FAULT}\n{GERMAN}\nSaturn has rings\n", "utf-8")
    assert "Sentiment: on" in owl("settings", workspace, "--sentiment").out
    outcome = owl("predict", workspace, "texts.csv")
    assert pd.read_csv(io.StringIO(outcome.out))["sentiment"].fillna("").tolist() == ["positive", "negative", "", ""]
    assert "1 text has no sentiment" in outcome.err
    assert "007: positive" in owl("explain", workspace, PRAISE).out
    assert "Sentiment: off" in owl("settings", workspace, "--no-sentiment").out
    assert "sentiment" not in owl("predict", workspace, "texts.csv").out


def test_adding_says_how_many_sentiments_a_file_brings(owl, workspace):
    Path("more.csv").write_text("text,label,sentiment\nThe delivery is a week late,007,negative\n")
    assert "No new examples; 1 sentiment;" in owl("add", workspace, "more.csv").out
