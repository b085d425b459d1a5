# For a machine without ROS: everything, ROS included, goes into .venv.
VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(VERSION) || uv python find $(VERSION) 2>/dev/null)
VENV ?= .venv
EXTRAS ?= [ros]
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PINNED := --constraint constraints.txt
BUILD_INPUTS := pyproject.toml requirements.txt constraints.txt setup.py CMakeLists.txt package.xml \
	action_understanding/ros/node.in $(wildcard msg/* action/* config/* launch/*.py)

.PHONY: install demo test test-without-ros lint benchmark parameters constraints clean

install: $(INSTALLED)

$(VENV)/pyvenv.cfg: .python-version
	@"$(PYTHON)" -c "" 2>/dev/null || { echo "This needs Python $(VERSION): run" \
	  "'uv python install $(VERSION)', or name one with 'make PYTHON=/path/to/python'" >&2; exit 1; }
	$(PYTHON) -m venv --clear $(VENV)

$(INSTALLED): $(VENV)/pyvenv.cfg $(BUILD_INPUTS)
	$(BIN)/python -m pip install $(PINNED) pip
	$(BIN)/python -m pip install $(PINNED) --build-constraint constraints.txt \
	  --group test --group lint --editable '.$(EXTRAS)'
	touch $@

demo: install
	$(BIN)/action-understanding demo

test: install
	$(BIN)/python -m pytest

# Everything but the nodes, on the newest Python, for which ROS has no build.
test-without-ros:
	$(MAKE) test VERSION=3.15 VENV=.venv-3.15 EXTRAS=

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy action_understanding benchmarks examples experiments recipes tools

benchmark: install
	$(BIN)/action-understanding setup
	$(BIN)/python benchmarks/matrix.py

# Rewrites config/perception.yaml and the tables in docs/nodes.md from the settings classes.
parameters: | $(INSTALLED)
	$(BIN)/python tools/write_parameters.py

# Pins the latest release of every library. Run .ci/run before committing the result.
constraints: | $(INSTALLED)
	$(BIN)/python tools/write_constraints.py

clean:
	rm -rf build dist *.egg-info .venv*/.installed
	rm -rf action_understanding/msg action_understanding/action action_understanding/*.so
