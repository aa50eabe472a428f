import signal
from pathlib import Path

import pytest

from owl_core import Classifier, tables
from owl_core.cli import main
from tests.assistant import endpoint as server


@pytest.fixture
def owl(tmp_path, monkeypatch, capsys, contents, endpoint):
    """Run a command in a folder with support.owl, and return its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OWL_ASSISTANT_URL", endpoint.address)
    monkeypatch.setenv("OWL_ASSISTANT_MODEL", "tiny")
    Path("support.owl").write_bytes(contents)

    def run(arguments):
        with pytest.raises(SystemExit) as ending:
            main(arguments.split())
        return ending.value.code, "".join(capsys.readouterr())

    return run


def test_nothing_is_sent_without_an_address_and_consent(owl, endpoint, monkeypatch):
    code, said = owl("assistant label support.owl tickets")
    assert (code, "send 8 texts to 127.0.0.1" in said, "add --yes" in said) == (1, True, True)
    assert "write to [email]" in owl("assistant label support.owl tickets --dry-run --yes")[1]
    assert "--demo has no assistant" in owl(f"app --demo --assistant-url {endpoint.address}")[1]
    monkeypatch.delenv("OWL_ASSISTANT_URL")
    assert "No assistant is set up" in owl("assistant answer support.owl tickets --yes")[1]
    assert not endpoint.requests


def test_the_command_goes_on_after_a_fault_and_after_ctrl_c(owl, endpoint, monkeypatch):
    endpoint.script = [None, server.Reply(status=401)]
    code, said = owl("assistant label support.owl tickets --yes")
    assert (code, "answered for 1 of 8 texts" in said, "needs a key" in said) == (1, True, True)

    with monkeypatch.context() as patch:
        patch.setattr(server, "by_keywords", lambda _: signal.raise_signal(signal.SIGINT) or {"class": "Refund"})
        code, said = owl("assistant label support.owl tickets --yes")
    assert (code, "answered for 1 of 7 texts" in said) == (130, True)

    assert owl("assistant label support.owl tickets --yes")[0] == 0
    assert len(endpoint.requests) == 9
    owl("files export support.owl tickets --output coded.csv")
    owl("predict support.owl coded.csv --output again.csv")
    for name in "coded.csv", "again.csv":
        assert (tables.read_table(name)["assistant_label"] != "").sum() == 9


def test_named_proposals_are_added_as_described_guesses(owl):
    faults = ["fails", "is void", "was refused", "has expired", "is not valid", "does not work"]
    Path("new.txt").write_text("".join(f"{which} coupon {fault}\n" for fault in faults for which in ("My", "The")))
    Classifier.open("new.owl").close()
    assert owl("assistant name new.owl new.txt --groups 1 --yes --output proposals.csv")[0] == 0
    assert owl("add new.owl proposals.csv")[0] == 0
    with Classifier.open("new.owl") as classifier:
        assert classifier.descriptions == {"Service > Coupon matters": "Texts about coupon."}
        assert classifier.guess_counts == classifier.class_sizes
