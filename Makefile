# Needs Python 3.11 or newer, and make. Every target creates the virtual environment if it is missing.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet --only-binary :all:
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n logical --maxprocesses 4 --dist worksteal
PACKAGES := envs baselines agents training cli

.PHONY: demo test compile lint docs verify bench notebooks

demo: $(VENV)/.extras-train  ## Train a duel agent for three minutes, score it and film a match.
	$(BIN)/python -m fogline.training.demo

test: $(VENV)/.supersuit  ## Lint, type-check and run the quick tests.
	$(MAKE) --no-print-directory -j 2 compile lint docs
	$(PYTEST)

# Once, and not in every worker of the tests.
compile: $(VENV)/.extras-dev
	$(BIN)/python -c "from fogline import envs; envs.record('goap', 'rush', max_cycles=1); envs.record('utility', max_cycles=1)"

# mypy and the API reference can't follow the editable install's remapped folders, so they get a tree of links.
build/typing:
	mkdir -p $@/fogline && for name in $(PACKAGES); do ln -sfn ../../../$$name $@/fogline/$$name; done

lint: $(VENV)/.extras-dev build/typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build/typing && $(BIN)/mypy --config-file ../../pyproject.toml -p fogline
	PYTHONPATH=build/typing $(BIN)/lint-imports --no-cache --no-logo

docs: $(VENV)/.extras-dev build/typing  ## Build the manual as build/site/index.html. A broken link is an error.
	$(BIN)/mkdocs build

verify: test build/benchmarl  ## Also the tests that touch Gymnasium on its oldest supported version, and the long checks.
	$(PIP) --upgrade --no-deps --target build/old-gymnasium gymnasium==1.2.2
	PYTHONPATH=$(abspath build/old-gymnasium)$${PYTHONPATH:+:$$PYTHONPATH} $(PYTEST) \
		$$(grep -rlE 'gymnasium|pettingzoo|parallel_env|envs\.env\(|_space' tests/envs --include='test_*.py')
	$(PYTEST) -m slow --durations 20

bench: $(VENV)/.extras-train .venv-peers/.installed  ## Measure Fogline and its peers in turn. Use a quiet machine.
	$(BIN)/python benchmarks/speed.py --peers .venv-peers/bin/python
	$(BIN)/python benchmarks/tasks.py

notebooks: $(VENV)/.extras-notebooks  ## Open the notebooks in JupyterLab.
	$(BIN)/jupyter lab notebooks

EXTRAS_train := train
EXTRAS_notebooks := train,notebooks
EXTRAS_dev := train,ray,minari,onnx,notebooks,dev

$(VENV)/.extras-%: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info >= (3, 11) else 'Fogline needs Python 3.11 or newer: set PYTHON=')"
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) -c constraints.txt -e ".[$(EXTRAS_$*)]"
	touch $@

# SuperSuit requires tinyscaler, which has no wheel for Python 3.13 or Linux on Arm. It needs it only to resize images.
$(VENV)/.supersuit: $(VENV)/.extras-dev
	$(PIP) -c constraints.txt --no-deps supersuit
	touch $@

# Apart, as it needs an older TorchRL. Without its dependencies, as torchvision would replace torch.
# BenchMARL has no wheel, and is pure Python.
build/benchmarl: $(VENV)/.extras-dev
	$(PIP) --upgrade --no-deps --no-binary benchmarl --target $@ benchmarl==1.5.2 torchrl==0.11.1 'tensordict==0.11.*' tqdm
	touch $@

.venv-peers/.installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet -r benchmarks/peers.txt
	touch $@
