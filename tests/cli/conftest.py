import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from owl_core.cli import main

EXAMPLES = """\
text,label
I was charged twice for my order,billing
Why is there an extra fee on my invoice?,billing
The amount on my bill is wrong,billing
My parcel has not arrived yet,007
Where is my package?,007
The delivery is a week late,007
"""
TEXTS = 'id,text\n001,Where is my package?\n002,"Saturn has rings, and Mars has two moons"\n003,\n'


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def owl(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in a folder that holds examples.csv and texts.csv."""
    monkeypatch.chdir(tmp_path)
    Path("examples.csv").write_text(EXAMPLES)
    Path("texts.csv").write_text(TEXTS)

    def run(*arguments: str) -> Outcome:
        with pytest.raises(SystemExit) as ending:
            main(arguments)
        return Outcome(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def made_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    (folder / "examples.csv").write_text(EXAMPLES)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["add", str(folder / "support.owl"), str(folder / "examples.csv")])
    return folder / "support.owl"


@pytest.fixture
def workspace(owl, made_workspace):
    """The name of a workspace made from examples.csv."""
    shutil.copy(made_workspace, "support.owl")
    return "support.owl"
