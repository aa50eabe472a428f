import re

from tests.quick_tier import LEFT_OUT_FILES, SAMPLE_FILES, SAMPLES, TESTS, is_left_out


def test_the_quick_tier_names_no_file_that_is_gone():
    named = [*LEFT_OUT_FILES, *SAMPLE_FILES, *(TESTS / folder for folder in SAMPLES)]
    assert [path for path in named if not path.exists()] == []


def test_the_quick_tier_touches_every_package():
    """A package counts if a quick test lies in the folder of the same name, or names one of its modules."""
    quick = [path for path in TESTS.rglob("test_*.py") if not is_left_out(path)]
    named = re.findall(r"\bowl_core\.(\w+)", "".join(path.read_text(encoding="utf-8") for path in quick))
    packages = {path.parent.name for path in TESTS.parent.glob("owl_core/*/__init__.py")}
    assert packages - {*named, *(path.parent.name for path in quick)} == set()
