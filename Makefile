PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find w2v -name '*.pyx' -o -name '*.pxi' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test lint bench

demo: .venv/built
	$(BIN)/w2v demo

test: .venv/with-test
	$(BIN)/pytest -q

# cython-lint starts pycodestyle by name.
lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h,$(COMPILED))
	$(BIN)/mypy

# make bench CORPUS=text.txt OPTIONS=--quick
bench: .venv/with-bench
	$(BIN)/python benchmarks/race.py $(CORPUS) $(OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/with-%: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@ .venv/built
