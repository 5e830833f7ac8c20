PYTHON ?= python3
BIN := .venv/bin
UV := .bootstrap/bin/uv
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive

.PHONY: setup browser demo test lint benchmark

setup: .venv/installed
	$(BIN)/python -m compileall -q hermes_agent
	$(BIN)/hermes doctor --install

# Any Python can install uv. It runs outside the checkout, where pyenv would demand the release in .python-version.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.bootstrap"
	.bootstrap/bin/python -m pip install --quiet uv

# uv finds the release in .python-version on this machine, or else downloads it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --seed --clear .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --requirement requirements.txt
	touch $@

# For the tests of the pages, which are skipped without it. It needs apt, and root or sudo.
browser:
	@command -v chromium || command -v chromium-browser || \
	{ $(AS_ROOT) apt-get update && $(AS_ROOT) apt-get install --yes --no-install-recommends chromium fonts-lmodern; }

demo: setup
	$(BIN)/python demo.py

test: setup
	$(BIN)/python -m pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

benchmark: setup
	$(BIN)/python benchmarks
