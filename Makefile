# `make run` opens the workbench, and `make test` checks everything. Each sets up what it needs in $(VENV).

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable
# Modules are compiled as they are first imported, which is quicker than all at once, so long as that work is kept.
unexport PYTHONDONTWRITEBYTECODE

KERNELS := $(wildcard owl_core/kernels/*.h owl_core/kernels/*/*.h owl_core/kernels/*/*.cpp)

.PHONY: run test quick suite lint ship browser

run: $(VENV)/.run-installed
	$(BIN)/owl app $(ARGS)

test: browser
	$(MAKE) --jobs 2 lint suite

# Two workers with one thread each finish sooner than one with two. In the folders' order, the slow browser comes first.
suite: $(VENV)/.test-installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# For everyday work. tests/conftest.py lists what it leaves out. Without make: python -m pytest --quick -n 2
quick: $(VENV)/.test-installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --quick --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.test-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(KERNELS)
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Installs the last commit in new environments, as users would. Run it before a release.
ship: browser
	$(BIN)/python -m pytest -m ship tests/test_installing.py $(ARGS)

# The Chromium on PATH, or else Playwright's own, or else Debian's.
browser: $(VENV)/.test-installed
	@command -v chromium || command -v chromium-browser \
		|| $(BIN)/playwright install chromium \
		|| { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends chromium; } \
		|| { echo "The browser tests need Chromium. Install it, put it on PATH, and try again." >&2; exit 1; }

$(VENV)/.run-installed: pyproject.toml constraints.txt $(KERNELS) | $(BIN)/pip
	$(INSTALL) ".[train]"
	touch $@

$(VENV)/.test-installed: pyproject.toml constraints.txt $(KERNELS) | $(BIN)/pip
	$(INSTALL) ".[train,encoders,server,cluster,dev]"
	touch $@ $(VENV)/.run-installed

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
