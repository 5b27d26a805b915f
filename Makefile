PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo check test test-all lock

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "OpenGrade needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: install
	$(BIN)/opengrade demo

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

test: browser
	$(BIN)/pytest

test-all: browser
	$(BIN)/pytest -m ""

.PHONY: browser
browser: install
	@{ command -v chromium || command -v chromium-browser; } >/dev/null || $(BIN)/playwright install chromium

# Needs uv. The lock holds versions only, so it works with any package index.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate --no-header \
		--output-file requirements.lock pyproject.toml
