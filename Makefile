PYTHON ?= python3
# The tests cover every extra, and not all have a build for the newest Python.
TEST_PYTHON ?= python$(shell cat .python-version)
VENV := .venv
DEMO_VENV := .venv-demo

.PHONY: demo test lint

demo: $(DEMO_VENV)/installed
	$(DEMO_VENV)/bin/whichnext suggest examples/coating.csv --maximize hardness -n 5

test: $(VENV)/installed
	$(VENV)/bin/pytest -q -n auto

lint: $(VENV)/installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --num-workers auto
	$(VENV)/bin/lint-imports

$(DEMO_VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO_VENV)
	$(DEMO_VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/installed: pyproject.toml
	$(TEST_PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable ".[dev]"
	touch $@
