# For a machine without ROS: everything, ROS included, goes into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
BUILD_INPUTS := pyproject.toml requirements.txt setup.py CMakeLists.txt package.xml \
	action_understanding/ros/node.in $(wildcard msg/* action/* config/* launch/*.py)

.PHONY: install demo test lint benchmark parameters clean

install: $(INSTALLED)

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --editable '.[ros,dev]'
	touch $@

demo: install
	$(BIN)/action-understanding demo

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy action_understanding benchmarks examples tools

benchmark: install
	$(BIN)/action-understanding setup
	$(BIN)/python benchmarks/matrix.py

# Rewrites config/perception.yaml and the tables in docs/nodes.md from the settings classes.
parameters: | $(INSTALLED)
	$(BIN)/python tools/write_parameters.py

clean:
	rm -rf build dist *.egg-info $(INSTALLED)
	rm -rf action_understanding/msg action_understanding/action action_understanding/*.so
