# Every target does its own set-up: a virtual environment in .venv, and Java if the machine has none.
PYTHON ?= python3
VENV := .venv
RUN := scripts/with-environment
ESTIMATOR_TESTS := tests/engine tests/features tests/interfaces -m spark

.PHONY: demo compose-demo bundle test browser-test lint accuracy speed reference
.PHONY: operations-test compose-test airflow-test connect-test spark-4.0-test submit-test install-test storage-test kill-test

demo: $(VENV)/ready
	rm -rf demo
	$(RUN) python jobs/demo_data.py demo/points.parquet
	$(RUN) cluster-lib ensemble demo/points.parquet --id id --out demo/run

# Needs only Docker. The run is left in data/demo/run.
compose-demo:
	scripts/compose build
	scripts/compose run --rm --no-deps --entrypoint python job /opt/cluster-lib/jobs/demo_data.py demo/points.parquet
	scripts/compose run --rm job ensemble demo/points.parquet --id id --out demo/run --overwrite; \
		status=$$?; scripts/compose down; exit $$status

bundle: $(VENV)/operations
	$(RUN) scripts/build-bundle

test: $(VENV)/ready
	$(RUN) pytest --numprocesses 2 --dist loadfile $(ARGS)

# Longest first, for `make --jobs`.
operations-test: compose-test airflow-test kill-test submit-test connect-test spark-4.0-test install-test storage-test

install-test storage-test kill-test: $(VENV)/operations
	$(RUN) pytest tests/operations/test_$(@:-test=).py $(ARGS)

submit-test: bundle
	$(RUN) pytest tests/operations/test_submit.py $(ARGS)

compose-test: $(VENV)/operations
	scripts/build-test-base cluster-lib-test-base
	BASE_IMAGE=cluster-lib-test-base $(RUN) pytest tests/operations/test_compose.py $(ARGS)

# Airflow's Spark provider installs a pyspark without Spark, so it gets an environment of its own.
airflow-test: $(VENV)/operations
	$(RUN) uv venv --quiet --allow-existing $(VENV)-airflow
	$(RUN) uv pip install --quiet --python $(VENV)-airflow -c constraints.txt apache-airflow apache-airflow-providers-apache-spark
	AIRFLOW=$(CURDIR)/$(VENV)-airflow/bin/airflow $(RUN) pytest tests/operations/test_airflow.py $(ARGS)

connect-test: $(VENV)/operations
	TEST_SPARK_CONNECT=1 $(RUN) pytest $(ESTIMATOR_TESTS) $(ARGS)

spark-4.0-test: $(VENV)/operations
	$(RUN) uv venv --quiet --allow-existing $(VENV)-4.0
	grep -v pyspark constraints.txt | $(RUN) uv pip install --quiet --python $(VENV)-4.0 -c - -e '.[test]' 'pyspark==4.0.*'
	$(RUN) env PYSPARK_PYTHON=$(CURDIR)/$(VENV)-4.0/bin/python $(VENV)-4.0/bin/pytest $(ESTIMATOR_TESTS) tests/runs/test_nightly.py::test_a_night_of_fit_assign_and_refit $(ARGS)

# The report and the page of `cluster-lib ask`, in headless Chromium.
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

$(VENV)/operations: $(VENV)/ready
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --editable '.[operations]'
	touch $@

# Genie and Lumbermark are under the AGPL, so only the benchmarks install them.
$(VENV)/peers: $(VENV)/ready benchmarks/requirements.txt
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --requirement benchmarks/requirements.txt
	touch $@
