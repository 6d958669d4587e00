# Each target sets up what it needs in .venv. The machine needs Python 3.10+ and a C++17 compiler.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check
NATIVE := $(shell find ext src -name '*.[ch]pp' -o -name '*.inl' -o -name '*.h')

.PHONY: demo test bench lint clean

demo: $(VENV)/has-demo
	$(BIN)/python examples/demo.py

test: $(VENV)/has-test
	$(BIN)/python -m pytest $(ARGS)

# dlib is one of the peers, and compiles for some minutes the first time.
bench: $(VENV)/has-test $(VENV)/has-dlib
	$(BIN)/python -m pytest benchmarks -p benchmarks.skipping --benchmark-quiet $(ARGS)

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@echo clang-format; $(BIN)/clang-format --dry-run --Werror $(NATIVE)

clean:
	rm -rf $(VENV) build dist out src/*.egg-info src/landsure/_core.*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	@echo "Compiling landsure into $(VENV), which takes about a minute"
	$(INSTALL) --editable .
	@touch $@

# By name, pip takes the extra from the copy that is installed, and does not compile it again.
$(VENV)/has-%: pyproject.toml | $(VENV)/built
	$(INSTALL) 'landsure[$*]'
	@touch $@
