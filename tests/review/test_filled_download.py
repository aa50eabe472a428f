from pathlib import Path

import pytest

from owl_core import Classifier, reporting, tables

INCOMING = tables.read_table(Path(__file__).parents[2] / "assets/demo/incoming.csv")[["text"]]


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_report_counts_what_the_downloads_show_and_filled_rows_are_no_decisions(
    preset, tickets, multi_label, tmp_path
):
    with Classifier(preset) as classifier:
        classifier.multi_label = multi_label
        classifier.add(*tickets)
        classifier.rename_class(classifier.classes[0], "Shop > Odd | name")
        classifier.threshold = 0.97
        file = classifier.keep(INCOMING, "Week")
        plain, filled, report = file.results(), file.results(fill_unsure=True), reporting.build(classifier, file)

        is_unsure = plain["outcome"] == "unsure"
        assert report.unsure == is_unsure.sum() > 0
        assert (filled["outcome"][is_unsure] == "unsure (filled in)").all()
        assert filled[~is_unsure].equals(plain[~is_unsure])
        for results, field in (plain, "count"), (filled, "filled_count"):
            pivot = tables.with_class_columns(results, file.classes).filter(like="prediction: ").sum()
            counts = {line.label: getattr(line, field) for line in report.lines if not line.is_parent}
            assert counts.pop(None) == (results["outcome"] == "unknown").sum()
            assert {f"prediction: {label}": count for label, count in counts.items()} == pivot.to_dict()
        assert filled["prediction"].isna().sum() == report.lines[-1].count
        assert [each.count for each in reporting.build(classifier, INCOMING).lines] == [x.count for x in report.lines]

        tables.write_table(filled, path := tmp_path / "coded.csv")
        assert file.correct(tables.read_table(path)) == 0
        assert all(tables.read_examples(path, multi_label=multi_label).proposed)

        first, second = filled.index[is_unsure][:2]
        edited = tables.as_text(filled)
        edited.loc[first, "checked"], edited.loc[second, "prediction"] = "x", "Other"
        assert file.correct(edited) == 2
        assert [file.decisions[row].labels for row in (first, second)] == [(plain["best_class"][first],), ("Other",)]
