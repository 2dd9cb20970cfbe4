# Every target does its own set-up: a virtual environment in .venv, and Java if the machine has none.
PYTHON ?= python3
VENV := .venv
RUN := scripts/with-environment

.PHONY: demo test browser-test lint accuracy speed reference

demo: $(VENV)/ready
	rm -rf demo
	$(RUN) python -m benchmarks.demo_data demo/points.parquet
	$(RUN) cluster-lib ensemble demo/points.parquet --id id --out demo/run

test: $(VENV)/ready
	$(RUN) pytest $(ARGS)

# The page of `cluster-lib ask`, in headless Chromium.
browser-test: $(VENV)/ready
	command -v chromedriver >/dev/null || (apt-get update -qq && apt-get install -y -qq chromium chromium-driver)
	$(RUN) pytest tests/browser $(ARGS)

lint: $(VENV)/ready
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

# make accuracy DATA=folder ARGS=ensemble
accuracy: $(VENV)/peers
	$(RUN) python -m benchmarks.accuracy $(DATA) $(ARGS)

speed: $(VENV)/peers
	$(RUN) python -m benchmarks.speed $(ARGS)

reference: $(VENV)/ready
	$(RUN) python scripts/settings_reference.py > docs/settings.md

$(VENV)/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --editable '.[test]'
	scripts/install-java $(VENV)
	touch $@

# Genie and Lumbermark are under the AGPL, so only the benchmarks install them.
$(VENV)/peers: $(VENV)/ready benchmarks/requirements.txt
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --requirement benchmarks/requirements.txt
	touch $@
