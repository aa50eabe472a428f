"""The wheel must run from any folder, so it carries everything that a checkout has."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    [path] = folder.glob("*.whl")
    with zipfile.ZipFile(path) as archive:
        yield archive


@pytest.mark.parametrize(
    ("pattern", "prefix"),
    [
        ("app.py", "owl_core/workbench/"),
        ("pages/*.py", "owl_core/workbench/"),
        ("assets/**/*.*", "owl_core/workbench/"),
        (".streamlit/config.toml", "owl_core/workbench/"),
        ("owl_core/**/*.safetensors", ""),
        ("owl_core/py.typed", ""),
    ],
)
def test_the_wheel_carries(wheel, pattern, prefix):
    wanted = {prefix + path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)}
    assert wanted
    assert wanted <= set(wheel.namelist())


def test_the_wheel_installs_the_command(wheel):
    [entry_points] = [name for name in wheel.namelist() if name.endswith("entry_points.txt")]
    assert "owl = owl_core.cli:main" in wheel.read(entry_points).decode()


def test_a_failing_compiler_gives_a_wheel_without_kernels_even_where_older_ones_lie(tmp_path):
    kernels = shutil.copytree(ROOT / "owl_core/kernels", tmp_path / "owl_core/kernels")
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "app.py", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("pages", "assets", ".streamlit"):
        (tmp_path / name).mkdir()
    for kernel in ("_encoder", "_evidence", "_processor"):
        (stale := kernels / f"{kernel}{EXTENSION_SUFFIXES[0]}").touch()
        os.utime(stale, (10**9, 10**9))
    failing = os.environ | {"CC": "no-such-compiler", "CXX": "no-such-compiler"}
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, env=failing, check=True)
    [wheel] = tmp_path.glob("dist/*.whl")
    assert wheel.name.endswith("-none-any.whl")


def test_the_lock_pins_every_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    for group in project["dependencies"], *project["optional-dependencies"].values():
        for wanted in map(Requirement, group):
            versions = [
                each.version for pin in pins if pin.name == canonicalize_name(wanted.name) for each in pin.specifier
            ]
            assert versions, f"{wanted} is not locked. Run `make lock`."
            assert all(version in wanted.specifier for version in versions), f"{wanted}: run `make lock`."
