"""OWL as users get it: installed afresh from the last commit, far from the checkout, with no extras."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import serving

pytestmark = pytest.mark.ship

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, f"git+{ROOT.as_uri()}")
    return next(folder.glob("*.whl"))


def wheel_with_the_oldest_dependencies(folder):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    return [wheel(folder), *(re.sub(r">=([\d.]+).*", r"==\1", dependency) for dependency in dependencies)]


def git_address_with_no_compiler(folder):
    return [f"git+{ROOT.as_uri()}"]


@pytest.mark.parametrize("source", [wheel_with_the_oldest_dependencies, git_address_with_no_compiler])
def test_it_adds_predicts_and_opens_the_workbench_without_torch(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OWL_HOME", str(tmp_path))
    if source is git_address_with_no_compiler:
        monkeypatch.setenv("CC", "no-such-compiler")
        monkeypatch.setenv("CXX", "no-such-compiler")
    run(sys.executable, "-m", "venv", "venv")
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", *source(tmp_path))
    assert not {"torch", "nltk"} & set(run(scripts / "pip", "list").split())
    assert ("kernels: none" in run(scripts / "owl", "--version")) == (source is git_address_with_no_compiler)

    run(scripts / "owl", "add", "support.owl", ROOT / "assets/demo/examples.csv")
    for suffix in ("xlsx", "parquet"):
        run(scripts / "owl", "predict", "support.owl", ROOT / "assets/demo/incoming.csv", "--output", f"a.{suffix}")
        assert "App crash" in run(scripts / "owl", "predict", "support.owl", f"a.{suffix}", "--text-column", "text")
    visit_every_page(scripts / "owl", tmp_path)
    shutil.rmtree("venv")


def visit_every_page(owl, home):
    with serving(home, "app", "support.owl", program=[owl]) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for script in sorted(ROOT.glob("pages/*.py")):
            page.goto(f"{server.url}/{script.stem}")
            expect(page.get_by_role("heading", level=1)).to_be_visible(timeout=60_000)
            finished = "data-test-script-state", "notRunning"
            expect(page.get_by_test_id("stApp")).to_have_attribute(*finished, timeout=60_000)
            expect(page.get_by_test_id("stException")).to_have_count(0)
