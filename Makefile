PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
RUNS ?= runs
BIN := $(VENV)/bin
RL := $(BIN)/paraphrase-rl
PEER := .venv-peer

.PHONY: env demo test lint format wheel bench peer results accelerator-check

env: $(VENV)/installed

# uv installs the pinned set in seconds, where pip takes minutes.
$(VENV)/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet $$(grep '^uv==' requirements.txt)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.txt -e .
	touch $@

demo: env
	$(RL) train --config=demo --workdir=$(RUNS)/demo
	$(RL) evaluate --model $(RUNS)/demo --no-meteor
	$(RL) generate --model $(RUNS)/demo "What should I see in Colombo?"
	@echo "The bundled models:"
	$(RL) detect "How can I improve my English?" "How do I get better at English?"
	$(RL) generate -n 3 "The meeting was postponed because the manager is ill."

test: env
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: env
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

wheel: env
	rm -rf build dist
	$(BIN)/python -m build --wheel --no-isolation > /dev/null
	UV=$(abspath $(BIN))/uv .ci/check_install.sh dist/*.whl

# PyTorch, OpenNMT-py, transformers and CTranslate2, which the benchmark and some tests compare against.
peer: $(PEER)/installed

$(PEER)/installed: benchmarks/requirements-peer.txt
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/python -m pip install --quiet -r benchmarks/requirements-peer.txt
	$(PEER)/bin/python -m pip install --quiet --no-deps OpenNMT-py==3.5.1
	touch $@

bench: env peer
	$(BIN)/python -m benchmarks.run --data $(DATA) --peer $(PEER)/bin/python --out results/benchmark.json

# It installs nothing, since such a machine may have no network: ON is a Python that has our needs.
ON ?= $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))
RESULTS ?= results
accelerator-check:
	$(ON) -m benchmarks.accelerator --out $(RESULTS)/accelerator

results: env
	$(BIN)/python -m experiments.results_page
	$(BIN)/python -m experiments.quora_plot
