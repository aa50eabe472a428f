"""Several people on one server."""

import subprocess
import sys
from dataclasses import replace

from playwright.sync_api import expect

from owl_core import Classifier

PASSWORD = "a long password"


def test_visitors_pass_the_gate_by_any_name_and_each_get_a_demo_of_their_own(serve, new_analyst, tmp_path):
    with serve(tmp_path, "app", "--demo", OWL_PASSWORD=PASSWORD) as server:
        named = replace(server, url=server.url.replace("127.0.0.1", "desk.localhost"))  # Chromium keeps it on loopback.
        ada, ben, sent = new_analyst(named), new_analyst(server), []
        ben.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))

        def sign_in(visitor, guess):
            visitor.page.get_by_label("Password", exact=True).fill(guess)
            visitor.press("Open the workbench")

        ada.page.goto(f"{named.url}/classes")
        ben.page.goto(f"{server.url}/classes?workspace=demo")
        sign_in(ada, PASSWORD)
        sign_in(ben, "a wrong guess")
        ben.sees("That is not the password")
        assert not [frame for frame in sent if b"12 classes" in frame or b"Download workspace" in frame]

        ada.sees("12 classes, 240 examples")
        ada.upload("secret.csv", b"text,label\nNobody else may read this,Ada's secret\n")
        ada.press("Add 1 example")
        ada.sees("13 classes, 241 examples")

        sign_in(ben, PASSWORD)
        ben.sees("12 classes, 240 examples")
        expect(ben.page.get_by_text("2MB per file")).to_be_visible()
        assert b"Nobody else may read this" in ada.download("Download workspace")
        assert b"Nobody else may read this" not in ben.download("Download workspace")
        assert [frame for frame in sent if b"12 classes" in frame]
        assert not [frame for frame in sent if b"Ada's secret" in frame]
    assert [path.name for path in tmp_path.iterdir()] == ["server.log"]


def test_two_tabs_and_a_command_writing_at_once_lose_nothing(server, new_analyst, tmp_path):
    path, rows = server.home / "workspaces" / "busy.owl", tmp_path / "rows.csv"
    path.parent.mkdir(exist_ok=True)
    Classifier.open(path).close()
    rows.write_text("text,label\n" + "".join(f"Where is order {number}?,Command\n" for number in range(200)))
    tabs = {"First tab": new_analyst(server), "Second tab": new_analyst(server)}
    for label, tab in tabs.items():
        tab.open("classes?workspace=busy.owl")
        tab.press("Type or paste", role="tab")
        tab.choose("Class", label)
        tab.write("Examples, one a line", "\n".join(f"{label}, text {number}" for number in range(200)))

    with subprocess.Popen([sys.executable, "-m", "owl_core", "add", path, rows]) as command:
        for tab in tabs.values():
            tab.press("Add to the workspace")
        for tab in tabs.values():
            tab.sees("Last change:")
    assert command.returncode == 0

    with Classifier.open(path, create=False) as saved:
        assert saved.class_sizes == {"Command": 200, "First tab": 200, "Second tab": 200}
        assert len(saved.history) == 3
    tab.go_to("Inbox")
    tab.sees("3 classes, 600 examples")
