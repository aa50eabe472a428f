"""OWL as users get it: installed afresh from the last commit, far from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import CHROMIUM
from tests.servers import serving

pytestmark = pytest.mark.ship

ROOT = Path(__file__).parents[1]
UV = sys.executable, "-m", "uv"

# A platform, its oldest macOS, and the newest Python that all dependencies have wheels for. RHEL 9 has glibc 2.34.
SYSTEMS = [
    ("x86_64-manylinux_2_28", None, 14),
    ("aarch64-manylinux_2_28", None, 14),
    ("x86_64-manylinux_2_34", None, 14),
    ("x86_64-pc-windows-msvc", None, 14),
    ("x86_64-apple-darwin", "13.0", 13),
    ("aarch64-apple-darwin", "13.0", 13),
    ("aarch64-apple-darwin", "14.0", 14),
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("platform", "macos", "newest"), SYSTEMS)
def test_every_dependency_has_a_wheel(platform, macos, newest, monkeypatch):
    if macos:
        monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", macos)
    extras = [f"--extra={extra}" for extra in ("train", "encoders", "server", "cluster")]
    resolve = [*UV, "pip", "compile", "pyproject.toml", *extras, "--constraints", "constraints.txt"]
    for minor in range(11, newest + 1):
        target = ["--python-platform", platform, "--python-version", f"3.{minor}"]
        pins = run(*resolve, *target, "--only-binary", ":all:", cwd=ROOT)
        assert ("\ntorch==" in pins) == (platform != "x86_64-apple-darwin")


@pytest.fixture
def scripts(tmp_path, monkeypatch):
    """The programs of a new environment."""
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "venv")
    monkeypatch.setenv("OWL_HOME", str(tmp_path))
    yield tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    shutil.rmtree(tmp_path / "venv")


def install(scripts, *requirements):
    run(*UV, "pip", "install", "--python", scripts.parent, *requirements)


def test_a_wheel_works_with_the_oldest_dependencies(scripts, tmp_path):
    run("git", "clone", ROOT, "source")
    project = tomllib.loads(Path("source/pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    bounds = project["dependencies"] + extras["server"] + extras["assistant"]
    oldest = [re.sub(r">=([\d.]+)[^;]*", r"==\1", bound) for bound in bounds]
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./source")
    install(scripts, *tmp_path.glob("*.whl"), *oldest)
    assert "kernels: none" not in run(scripts / "owl", "--version")
    add_predict_and_open_the_workbench(scripts, tmp_path)

    install(scripts, *oldest, *extras["dev"])
    # The cache is a new one, so that the encoder is converted by the oldest onnx too.
    variables = {"OMP_NUM_THREADS": "1", "XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": HF_HOME}
    run(scripts / "pytest", "--quick", "-n", "2", "--dist", "loadfile", cwd="source", env=os.environ | variables)


def test_it_works_from_a_git_address_with_no_compiler(scripts, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setenv("CXX", "no-such-compiler")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", f"git+{ROOT.as_uri()}")
    install(scripts, *tmp_path.glob("*.whl"))
    assert "kernels: none" in run(scripts / "owl", "--version")
    add_predict_and_open_the_workbench(scripts, tmp_path)


def add_predict_and_open_the_workbench(scripts, home):
    assert "torch" not in run(scripts / "pip", "list").split()
    run(scripts / "owl", "add", "support.owl", ROOT / "assets/demo/examples.csv")
    for suffix in ("xlsx", "parquet"):
        run(scripts / "owl", "predict", "support.owl", ROOT / "assets/demo/incoming.csv", "--output", f"a.{suffix}")
        assert "App crash" in run(scripts / "owl", "predict", "support.owl", f"a.{suffix}", "--text-column", "text")
    visit_every_page(scripts / "owl", home)


def visit_every_page(owl, home):
    with serving(home, "app", "support.owl", program=[owl]) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        for script in sorted(ROOT.glob("pages/*.py")):
            page.goto(f"{server.url}/{script.stem}")
            expect(page.get_by_role("heading", level=1)).to_be_visible(timeout=60_000)
            finished = "data-test-script-state", "notRunning"
            expect(page.get_by_test_id("stApp")).to_have_attribute(*finished, timeout=60_000)
            expect(page.get_by_test_id("stException")).to_have_count(0)
