PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find w2v -name '*.pyx' -o -name '*.pxi' -o -name '*.pxd' -o -name '*.h')
SOURCES := pyproject.toml setup.py $(COMPILED) $(shell find w2v -name '*.py' -o -name '*.html' -o -name '*.css' -o -name '*.js')

# The tests of the packages that hold compiled code or call it. Other processes and huge corpora take too long there.
CHECKED_TESTS := kernels training corpus formats counts vectors graphs models/classifier models/test_phrases.py \
	models/test_document_model.py text/test_compiled_splitter.py text/test_prepared_lines.py \
	workflows/test_sentence_lookup.py records
CHECKED_SELECTION := -m 'not unchecked' -k 'not (structured or test_mpi or test_scale or test_high_rates)'

# Python was not built with AddressSanitizer, so its library is loaded first, with C++'s for the exceptions of
# other packages. PYTHONMALLOC gives each object a block of its own, as each of NumPy's arrays has.
SANITIZED = LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:abort_on_error=1:malloc_context_size=0

# PYENV_VERSION lets pyenv offer a version that is installed but not selected.
OLDEST_PYTHON ?= $(or $(shell PYENV_VERSION=3.10 python3.10 -c 'import sys; print(sys.executable)' 2>/dev/null),$(PYTHON))
# The folders and files of tests that `make oldest` need not run.
OLDEST_LEFT_OUT ?=
INSTALL_OLDEST := $(BIN)/uv pip install -q --python .venv/oldest --resolution lowest-direct

WINDOWS := .venv/windows
WINDOWS_PACKAGES := $(WINDOWS)/python/Lib/site-packages
WINDOWS_SETUP := $(WINDOWS)/installed $(WINDOWS)/built $(WINDOWS)/python/bcryptprimitives.dll
ZIG := $(WINDOWS)/tools/ziglang/zig
# On Windows, NumPy 1 makes integers of 32 bits unless it is told otherwise, and so finds more faults than NumPy 2.
# Later releases of pyarrow need NumPy 2 without declaring it, and the one wheel of fastText needs NumPy 1.
WINDOWS_VERSIONS ?= 'numpy<2' 'pyarrow<22' fasttext-wheel
# tests/project reads the sources and the manual, which are the same everywhere.
WINDOWS_TESTS ?= --ignore tests/project tests
WINDOWS_WORKERS ?= auto

# A build in a copy of the sources shares nothing with the others, which may run beside it.
copy_sources = rm -rf $(1) && mkdir -p $(1) && cp -R pyproject.toml setup.py README.md LICENSE w2v $(1)

# Tests start many Python processes, and each would compile every module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test checked oldest windows other-builds lint docs site bench

demo: .venv/built
	$(BIN)/w2v demo

test: .venv/with-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# The tests start outside the clone, so that `python -m w2v` in them finds this build and not the usual one.
checked: .venv/checked/built
	cd .venv/checked && PYTHONPATH="$$PWD/lib" $(SANITIZED) ../bin/pytest -q --capture=sys -p no:cacheprovider \
		$(CHECKED_SELECTION) $(addprefix $(CURDIR)/tests/,$(CHECKED_TESTS))

oldest: .venv/oldest/built
	cd .venv/oldest && W2V_OLDEST=1 bin/pytest -q -n auto --maxprocesses 4 --dist loadfile -p no:cacheprovider \
		$(addprefix --ignore $(CURDIR)/tests/,$(OLDEST_LEFT_OUT)) $(CURDIR)/tests

# A test that hangs costs one worker, which is replaced. PYTHONSAFEPATH keeps the clone off the search path.
windows: $(WINDOWS_SETUP)
	rm -rf $(WINDOWS_PACKAGES)/w2v
	cp -R w2v $(WINDOWS)/compiled/w2v $(WINDOWS_PACKAGES)
	PYTHONSAFEPATH=1 scripts/wine $(WINDOWS)/python/python.exe -m pytest -q -o cache_dir=$(WINDOWS)/cache \
		-n $(WINDOWS_WORKERS) --maxprocesses 4 --dist loadfile --timeout 300 --max-worker-restart 2 $(WINDOWS_TESTS)

# Only what `windows` and `oldest` need before their tests, so that CI can make it early.
other-builds: $(WINDOWS_SETUP) .venv/oldest/built

docs: .venv/with-test
	$(BIN)/python docs/reference.py
	$(MAKE) site

# A warning is an error: a broken link, or a page that is missing from the navigation. Sphinx warns only of the
# pages that it reads, so it reads them all each time.
site: | .venv/with-test $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --group docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

# cython-lint starts pycodestyle by name.
lint: .venv/with-test site
	$(BIN)/python -m pip install -q ruff cython-lint types-tqdm types-regex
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

.venv/checked/built: $(SOURCES) | .venv/with-test
	rm -rf .venv/checked
	$(call copy_sources,.venv/checked/source)
	W2V_CHECKED=1 $(BIN)/python -m pip install -q --no-deps --target .venv/checked/lib .venv/checked/source
	touch $@

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install -q uv

.venv/oldest/installed: pyproject.toml | $(BIN)/uv
	rm -rf .venv/oldest
	$(OLDEST_PYTHON) -m venv --without-pip .venv/oldest
	$(INSTALL_OLDEST) -r pyproject.toml --all-extras --group build
	touch $@

.venv/oldest/built: $(SOURCES) .venv/oldest/installed
	$(call copy_sources,.venv/oldest/source)
	$(INSTALL_OLDEST) --no-deps --no-build-isolation --reinstall .venv/oldest/source
	touch $@

# `lib`, which holds only pip and setuptools, would be mistaken for `Lib`.
$(WINDOWS)/fetched: | $(BIN)/python
	rm -rf $(WINDOWS)/python $(WINDOWS)/wine
	micromamba create -q -y -p $(CURDIR)/$(WINDOWS)/python --platform win-64 -c conda-forge python=3.11
	rm -rf $(WINDOWS)/python/lib
	touch $@

$(WINDOWS)/installed: pyproject.toml $(WINDOWS)/fetched | $(BIN)/uv
	rm -rf $(WINDOWS_PACKAGES)
	$(BIN)/uv pip install -q --python $(BIN)/python --python-platform windows --python-version 3.11 --only-binary :all: \
		--target $(WINDOWS_PACKAGES) -r pyproject.toml --extra test --group windows $(WINDOWS_VERSIONS)
	scripts/wine winecfg -v win10
	touch $@

# This system's build of Zig, since Wine 8 lacks a kind of file lock that the build for Windows needs.
$(WINDOWS)/tools/installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --target $(@D) --group build \
		"$$(grep -m 1 -o 'ziglang[^;]*' pyproject.toml)"
	touch $@

# Packages that are written in Rust take random bytes from this library. Wine 8 has the function only by its old name.
$(WINDOWS)/python/bcryptprimitives.dll: $(WINDOWS)/fetched $(WINDOWS)/tools/installed
	echo 'EXPORTS ProcessPrng=advapi32.SystemFunction036' > $(WINDOWS)/random.def
	$(ZIG) clang -target x86_64-windows-gnu -c -x c /dev/null -o $(WINDOWS)/empty.obj
	$(ZIG) lld-link -dll -noentry -def:$(WINDOWS)/random.def -out:$@ $(WINDOWS)/empty.obj

$(WINDOWS)/built: setup.py $(COMPILED) $(WINDOWS)/fetched $(WINDOWS)/tools/installed
	rm -rf $(WINDOWS)/compiled
	$(call copy_sources,$(WINDOWS)/source)
	cd $(WINDOWS)/source && PYTHONPATH=../tools W2V_WINDOWS_PYTHON=../python _PYTHON_HOST_PLATFORM=win-amd64 \
		SETUPTOOLS_EXT_SUFFIX=.pyd ../../bin/python setup.py -q build_ext --build-lib ../compiled >/dev/null
	touch $@
