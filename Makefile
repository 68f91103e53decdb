PYTHON ?= python3
VENV ?= .venv
SEED ?= 1
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := $(VENV)/bin
SUNBAE := $(BIN)/sunbae --home data/homes/demo
TORCH := $(shell grep -o '^torch==[0-9.]*' constraints.txt)

.PHONY: install demo test lint lock

install: $(VENV)/installed

demo: install
	$(SUNBAE) add data/sample/notion --name wiki
	$(SUNBAE) add data/sample/slack --name chat --workspace-url https://hanbit-fiction.slack.com
	$(SUNBAE) add data/sample/code --name code
	$(SUNBAE) inspect
	$(SUNBAE) ask --model local "How many days of annual leave do I get?"
	$(SUNBAE) ask --model local "주차는 어떻게 해?"

# Two workers, since each holds its own models in memory. The order is shuffled by a fixed seed.
test: install
	$(BIN)/pytest -n 2 --dist worksteal --random-order-seed=$(SEED)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

# Pins every dependency as a new environment resolves it. PyTorch keeps its pin: edit that by hand.
lock:
	rm -rf build/lock && echo '$(TORCH)' > constraints.txt
	$(MAKE) install VENV=build/lock
	build/lock/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

# On Linux PyTorch's usual build brings gigabytes of CUDA, so without a GPU its CPU build goes in
# first: from pip's own sources if they have it, and otherwise from PyTorch's.
$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Sunbae needs Python 3.11 or later; run make with PYTHON=/path/to/python.")'
	$(PYTHON) -m venv $(VENV)
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install -q --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(BIN)/pip install -q --no-deps --index-url $(TORCH_CPU_INDEX) '$(TORCH)+cpu'; \
	fi
	@echo "Installing Sunbae into $(VENV). The first time takes a few minutes."
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
