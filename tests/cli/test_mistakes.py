from pathlib import Path

import pytest

from owl_core import Classifier


def files() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("add new.owl absent.csv", "no file absent.csv"),
        ("add new.owl empty.csv", "empty.csv is empty"),
        ("add new.owl unlabelled.csv", "No row of unlabelled.csv has both"),
        ("add new.owl examples.csv --label-column queue", "no column “queue”"),
        ("add new.owl examples.csv --not-a-class Billing", "No row has the label “Billing”"),
        ("add support.owl texts.csv", "--label-column"),
        ("add examples.csv support.owl", "is a workspace"),
        ("add texts.csv examples.csv", "workspace"),
        ("predict support.owl absent.csv", "no file absent.csv"),
        ("predict support.owl empty.csv", "empty.csv is empty"),
        ("predict support.owl texts.csv --text-column body", "no column “body”"),
        ("predict support.owl texts.csv --output texts.csv", "would overwrite texts.csv"),
        ("predict support.owl texts.csv --output ./support.owl", "would overwrite support.owl"),
        ("predict support.owl texts.csv --output empty.owl", "results are CSV"),
        ("predict support.owl texts.csv --output absent/out.csv", "no folder absent"),
        ("predict empty.owl texts.csv --output out.csv", "no classes yet"),
        ("explain empty.owl hello", "no classes yet"),
        ("undo empty.owl", "undo"),
        ("predict absent.owl texts.csv", "absent.owl"),
        ("explain absent.owl hello", "absent.owl"),
        ("classes absent.owl", "absent.owl"),
        ("undo absent.owl", "absent.owl"),
        ("app absent.owl", "absent.owl"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(owl, workspace, command, cause):
    Path("empty.csv").touch()
    Path("unlabelled.csv").write_text("text,label\nhello,\n")
    Classifier.open("empty.owl").close()
    before = files()

    outcome = owl(*command.split())

    assert (outcome.code, outcome.out) == (1, "")
    [message] = [line for line in outcome.err.splitlines() if not line.startswith("  --")]  # Those list the choices.
    assert cause in message
    assert files() == before


def test_an_interrupted_add_leaves_no_workspace(owl, encoder, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(encoder, "encode", interrupt)
    before = files()
    assert owl("add", "new.owl", "examples.csv").code == 130
    assert files() == before
