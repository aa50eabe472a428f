import pytest

from owl_core.errors import OwlError
from owl_core.experiments import datasets


def test_the_builtin_set_has_60_classes_of_20_and_says_who_wrote_it():
    dataset = datasets.BUILTIN.dataset()
    assert [len(texts) for texts in dataset.classes.values()] == [20] * 60
    assert len({text.casefold() for text in dataset.texts}) == 1200
    assert "model-written" in dataset.name
    assert (datasets.BUILTIN.classes, datasets.BUILTIN.rows) == (60, 1200)


def test_several_files_are_one_dataset_with_every_split_and_no_oos(tmp_path):
    (tmp_path / "a.csv").write_text("text,label,split\none,007,train\ntwo,007,test\nthree,oos,test\n")
    (tmp_path / "b.csv").write_text("Category;Message\nNA;four\n")
    dataset = datasets.from_files([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert (dataset.name, dataset.texts, dataset.labels) == (
        "a.csv, b.csv",
        ["one", "two", "four"],
        ["007", "007", "NA"],
    )


def test_a_missing_column_is_reported_with_its_file(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\none,first\n")
    with pytest.raises(OwlError, match=r"a\.csv: There is no column “Queue”"):
        datasets.from_files([tmp_path / "a.csv"], label_column="Queue")


def test_a_workspace_gives_all_its_examples(support):
    dataset = datasets.from_classifier(support, "support")
    assert {label: len(texts) for label, texts in dataset.classes.items()} == support.class_sizes


@pytest.mark.parametrize(
    "rows",
    [
        "Kind but slow,staff|waiting\n",
        'Kind but slow,"[""staff"", ""waiting""]"\n',
        "Kind but slow,staff\nKind but slow,waiting\n",
    ],
)
def test_texts_with_several_classes_are_refused(tmp_path, rows):
    (tmp_path / "survey.csv").write_text(f"text,label\nKind nurses,staff\nA long wait,waiting\n{rows}")
    with pytest.raises(OwlError, match="sweeps need single labels"):
        datasets.from_files([tmp_path / "survey.csv"])
