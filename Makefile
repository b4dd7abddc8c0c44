PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find w2v -name '*.pyx' -o -name '*.pxi' -o -name '*.pxd' -o -name '*.h')

KERNEL_TESTS := step expected_gradient training corpus vector_files model_files phrases classifier embedding counts

.PHONY: demo test checked lint docs bench

demo: .venv/built
	$(BIN)/w2v demo

test: .venv/with-test
	$(BIN)/pytest -q

checked: .venv/with-test
	rm -rf .venv/checked
	W2V_CHECKED=1 $(BIN)/python -m pip install -q --no-deps --target .venv/checked .
	PYTHONPATH=.venv/checked $(BIN)/pytest -q $(KERNEL_TESTS:%=tests/test_%.py) tests/test_search.py -k 'not structured'

docs: .venv/with-test
	$(BIN)/python docs/reference.py

# cython-lint starts pycodestyle by name.
lint: .venv/with-test
	$(BIN)/python -m pip install -q ruff cython-lint mypy types-tqdm types-regex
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
