"""Compiles `owl_core/kernels` while the package is built. If that fails, OWL is installed without them."""

import platform
import tempfile
from pathlib import Path
from typing import Any

import pybind11
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

KERNELS = Path("owl_core/kernels")
FLAGS = ["-std=c++20", "-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-fopenmp-simd", "-fvisibility=hidden"]
FLAGS += ["-Wno-uninitialized", "-Wno-maybe-uninitialized"]  # GCC 12 blames its own AVX-512 headers.
# `kernels/processor` checks for the same ones.
INSTRUCTIONS: dict[str, dict[str, list[str]]] = {
    "x86": {"processor": [], "encoder": ["-march=cascadelake"], "evidence": ["-mavx2", "-mfma", "-mpopcnt"]},
    "other": {"evidence": []},
}


class Kernels(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        processor = "x86" if platform.machine().lower() in ("x86_64", "amd64") else "other"
        extensions = [_extension(kernel, flags) for kernel, flags in INSTRUCTIONS[processor].items()]
        command = Distribution({"ext_modules": extensions}).get_command_obj("build_ext")
        with tempfile.TemporaryDirectory() as folder:
            command.build_lib, command.build_temp, command.parallel = self.root, folder, True
            command.ensure_finalized()
            for extension in extensions:
                _remove_if_stale(Path(command.get_ext_fullpath(extension.name)), extension)
            try:
                command.run()
            except Exception as error:  # Each compiler fails in its own way.
                self.app.display_warning(f"A kernel was not built, so OWL will classify more slowly: {error}")
        if built := [Path(path) for path in command.get_outputs() if Path(path).exists()]:
            build_data["artifacts"] += [f"/{(KERNELS / path.name).as_posix()}" for path in built]
            build_data.update(pure_python=False, infer_tag=True)


def _remove_if_stale(built: Path, extension: Extension) -> None:
    """A compiler that fails leaves the kernel of an older source, which would then be shipped and loaded."""
    newest = max(Path(source).stat().st_mtime for source in [*extension.sources, *extension.depends])
    if built.exists() and built.stat().st_mtime < newest:
        built.unlink()


def _extension(kernel: str, flags: list[str]) -> Extension:
    return Extension(
        f"owl_core.kernels._{kernel}",
        [str(KERNELS / kernel / "module.cpp")],
        depends=[str(header) for folder in (KERNELS, KERNELS / kernel) for header in folder.glob("*.h")],
        include_dirs=[pybind11.get_include()],
        extra_compile_args=FLAGS + flags,
        language="c++",
    )
