# `make run` opens the workbench, and `make test` checks everything. Each sets up what it needs in $(VENV).
# With GPU=1, that includes torch's CUDA build.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tested versions, which `make lock` renews. With `LOCK=`, pip takes the newest releases instead.
LOCK ?= constraints.txt
# On an older system, a package's newest release may have no wheel, and pip would try to compile it.
INSTALL := PIP_CONSTRAINT=$(LOCK) PIP_BUILD_CONSTRAINT=$(LOCK) $(BIN)/python -m pip install --no-compile --prefer-binary
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH := $(VENV)/.torch-$(if $(filter 1,$(GPU)),gpu,cpu)
# Modules are compiled as they are first imported, which is quicker than all at once, so long as that work is kept.
unexport PYTHONDONTWRITEBYTECODE

LLAMA := $(abspath $(VENV))/llama.cpp

KERNELS := $(wildcard owl_core/kernels/*.h owl_core/kernels/*/*.h owl_core/kernels/*/*.cpp)

.PHONY: run test quick suite lint lock newest ship browser libreoffice llama

run: $(VENV)/.run-installed
	$(BIN)/owl app $(ARGS)

test: $(VENV)/.test-installed
	$(MAKE) --jobs 2 lint suite

# Two workers with one thread each finish sooner than one with two. In the folders' order, the slow browser comes first.
suite: browser
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder $(ARGS)

# For everyday work. tests/quick_tier.py lists what it leaves out. Without make: python -m pytest --quick -n 2
quick: $(VENV)/.test-installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --quick --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.test-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(KERNELS)
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Pins the newest releases that pyproject.toml allows. Run `make test` before you commit the result.
lock: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet uv
	UV_PYTHON_DOWNLOADS=never $(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--upgrade --no-annotate --custom-compile-command "make lock" --quiet --output-file $(LOCK)

# `make test` with the newest releases, as pip's users get them, in an environment of its own.
newest:
	rm -rf $(VENV)-newest
	$(MAKE) test LOCK= VENV=$(VENV)-newest

# Before a release: installs the last commit as users would, and tries the newest releases.
ship: browser libreoffice llama
	PATH="$$PATH:$(LLAMA)/bin" $(BIN)/python -m pytest -m ship $(ARGS)
	$(MAKE) newest ARGS=

libreoffice: export DEBIAN_FRONTEND := noninteractive
libreoffice:
	@{ command -v soffice && command -v pdftoppm; } \
		|| { apt-get update && apt-get install --yes --no-install-recommends libreoffice-calc-nogui poppler-utils; } \
		|| { echo "The release tests need LibreOffice and Poppler. Install them, and try again." >&2; exit 1; }

# The llama-server on PATH, or else conda-forge's.
llama: | $(BIN)/pip
	@command -v llama-server || command -v "$(LLAMA)/bin/llama-server" \
		|| micromamba create --yes --prefix "$(LLAMA)" --override-channels --channel conda-forge 'llama.cpp=*=cpu*' \
		|| { echo "The release tests need llama.cpp. Put llama-server or micromamba on PATH, and try again." >&2; exit 1; }

# The Chromium on PATH, or else Playwright's own, or else Debian's.
browser: export DEBIAN_FRONTEND := noninteractive
browser: $(VENV)/.test-installed
	@command -v chromium-headless-shell || command -v chromium || command -v chromium-browser \
		|| $(BIN)/playwright install chromium \
		|| { apt-get update && apt-get install --yes --no-install-recommends chromium-headless-shell; } \
		|| { echo "The browser tests need Chromium. Install it, put it on PATH, and try again." >&2; exit 1; }

$(VENV)/.run-installed: pyproject.toml $(LOCK) $(KERNELS) $(TORCH)
	$(INSTALL) --editable ".[train,assistant]"
	touch $@

# uv is much quicker than pip. `make run` stays with pip, which knows the mirror that a user may have set.
$(VENV)/.test-installed: pyproject.toml $(LOCK) $(KERNELS) $(TORCH)
	$(INSTALL) uv
	$(BIN)/uv pip install --python $(BIN)/python $(if $(LOCK),--constraints $(LOCK) --build-constraints $(LOCK)) \
		--reinstall-package owl-workbench --editable ".[train,encoders,server,cluster,assistant,dev]"
	touch $@ $(VENV)/.run-installed

# PyPI's torch for Linux brings CUDA, so the CPU build goes in first. A torch that is already there stays.
$(VENV)/.torch-cpu: $(LOCK) | $(BIN)/pip
	[ "$$(uname)" != Linux ] || $(INSTALL) --no-deps --retries 1 --timeout 15 --index-url $(TORCH_INDEX) torch \
		|| echo "torch's CPU build can't be had from $(TORCH_INDEX), so PyPI's follows, with 2.5 GB of CUDA." >&2
	touch $@

# Without the CPU build, OWL's installation takes PyPI's.
$(VENV)/.torch-gpu: | $(BIN)/pip
	$(BIN)/python -m pip uninstall --yes torch
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"OWL needs Python 3.11 or later, and $(PYTHON) is %d.%d. Name a newer one: make run PYTHON=python3.13" \
		% sys.version_info[:2])'
	$(PYTHON) -m venv $(VENV)
