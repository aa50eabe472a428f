"""The manual's examples run as they are written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import typer.main

from owl_core import Classifier, cli
from owl_core.variables import Example
from tests.servers import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
ONLY_PARSED = {"app", "serve", "train", "use", "sweep", "reproduce", "--scheduler"}  # These never end, or take minutes.


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages]


def commands(page, program):
    lines = (line.removeprefix("$ ") for block in blocks(page, "sh", "console", "") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


def shown_output(page):
    return [line for block in blocks(page, "console") for line in block.splitlines() if not line.startswith("$ ")]


def each_page(having):
    return pytest.mark.parametrize("page", list(filter(having, PAGES)), ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, support, incoming):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "assets/demo", "assets/demo")
    shutil.copy(ROOT / "assets/demo/examples.csv", "examples.csv")
    support.save_copy("support.owl")
    with Classifier.open("support.owl") as saved:
        saved.describe_class("App crash", "The app stops working")  # So that the history has a change.
    tickets, deliveries = pd.DataFrame(incoming), Example.generate()
    tickets.to_csv("checked.csv", index=False)
    tickets[["text"]].rename_axis("id").to_csv("tickets.csv")
    tickets[["text"]].reset_index(names="id").to_parquet("tickets.parquet")
    deliveries.train[:100].to_csv("last-year.csv", index=False)
    deliveries.evaluation[-50:].to_csv("this-month.csv", index=False)
    deliveries.complete[:100][["hour", "traffic", "late"]].to_csv("deliveries.csv", index=False)


@each_page(lambda page: blocks(page, "python"))
def test_the_python_runs(page, request):
    code = "\n".join(blocks(page, "python"))
    if "tcp://" in code:
        from distributed import LocalCluster

        cluster = LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None)
        request.addfinalizer(cluster.close)
        code = re.sub(r"tcp://[\d.:]+", cluster.scheduler_address, code)
    exec(compile(code, page.name, "exec"), {})


@each_page(lambda page: commands(page, "owl"))
def test_the_commands_run(page, capfd):
    group = typer.main.get_command(cli._owl)
    for arguments in commands(page, "owl"):
        if ONLY_PARSED & set(arguments):
            group.commands[arguments[0]].make_context(arguments[0], arguments[1:])
            continue
        with pytest.raises(SystemExit) as ending:
            cli.main(arguments)
        assert not ending.value.code, (arguments, capfd.readouterr().err)
    printed = "".join(capfd.readouterr())
    for line in shown_output(page):
        assert line in printed


@pytest.mark.skipif(not shutil.which("curl"), reason="There is no curl.")
def test_the_requests_are_answered(tmp_path):
    with serving(tmp_path, "serve", "support.owl") as server:
        for address, *options in commands(ROOT / "docs/http.md", "curl"):
            address = address.replace("localhost:8000", server.url.removeprefix("http://"))
            subprocess.run(["curl", "--fail", "--noproxy", "*", address, *options], check=True)


def test_every_link_leads_somewhere():
    for page in [*PAGES, *ROOT.glob("assets/*/README.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_every_path_for_contributors_exists():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", text_of(ROOT / "docs/contributing.md"))
    assert paths
    assert not [path for path in paths if not (ROOT / path).exists()]
