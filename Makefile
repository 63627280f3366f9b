# Every target sets up what it needs. PYTHON must be 3.10, 3.11 or 3.12.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install starter

demo: .venv/.installed
	$(BIN)/ecn demo $(ARGS)

# Two processes, with a core each. They start hundreds more, which need the bytecode to be kept.
test: .venv/.installed-dev
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed-all

# Trains the default model again, from clones in DATA. It prints the commands for any that are missing.
DATA ?= runs/starter-data
starter: .venv/.installed-train
	$(BIN)/python -m train.starter "$(DATA)" ecn/starter/model.safetensors $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml scripts/system-packages | $(BIN)/python
	scripts/system-packages
	$(BIN)/pip install -e .
	touch $@

# The same, with the extra that the name ends in.
.venv/.installed-dev: PACKAGES := iproute2 openssl strace util-linux
.venv/.installed-%: pyproject.toml scripts/system-packages | $(BIN)/python
	scripts/system-packages $(PACKAGES)
	$(BIN)/pip install -e ".[$*]"
	touch $@ .venv/.installed
