PYTHON ?= python3
VENV ?= .venv
OUT ?= results

BIN := $(VENV)/bin
LOCK := requirements/light.txt
INSTALL := "$(BIN)/python" -m pip install -qq --disable-pip-version-check --constraint $(LOCK) --editable

ifneq ($(wildcard ../shared/data),)
MEDEVAL_DATA ?= $(CURDIR)/../shared/data
export MEDEVAL_DATA
endif

# Any other NAME=VALUE on the command line is a notebook parameter, so a misspelt one is caught.
# Values are passed unexpanded and quoted: a path may hold spaces, quotes or a dollar sign.
SETTINGS := PYTHON VENV OUT MEDEVAL_DATA MEDEVAL_CACHE NLTK_DATA JAVA_HOME PATH CI
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
NAMES := $(sort $(filter-out $(SETTINGS),$(GIVEN)))
quote = '$(subst ','\'',$(value $(1)))'
PARAMETERS = $(foreach name,$(NAMES),-p $(name) $(call quote,$(name)))
unexport OUT PARAMETERS $(NAMES)

.PHONY: help reproduce-fleming review lab test lint bench lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-19s %s\n", $$1, $$2}' Makefile
	@echo
	@echo "Notebook parameters pass through: make reproduce-fleming RUNS=my-runs SEED=1 OUT=results"

reproduce-fleming: $(VENV)/.light ## Regenerate Fleming-VL's tables and figures, and rescore real outputs
	@"$(BIN)/medeval" reproduce fleming --out $(call quote,OUT) $(PARAMETERS)

review: $(VENV)/.light ## Review any paper: PREDICTIONS=FILE REFERENCES=FILE TABLE=FILE
	@"$(BIN)/medeval" review --out $(call quote,OUT) $(PARAMETERS)

lab: $(VENV)/.lab ## Open the notebooks in JupyterLab
	"$(BIN)/jupyter" lab notebooks

test: $(VENV)/.dev ## Run the tests
	"$(BIN)/python" -m pytest

lint: $(VENV)/.dev ## Run ruff and mypy
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: $(VENV)/.light ## Time the metrics beside the original tools
	@"$(BIN)/python" benchmarks/overlap.py

lock: ## Pin the versions again (needs uv)
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file $(LOCK)

$(VENV)/.light: pyproject.toml $(LOCK)
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make PYTHON=python3.12 ...")'
	@echo "Installing into $(VENV) (the first time takes a minute or two)" >&2
	@test -x "$(BIN)/pip" || "$(PYTHON)" -m venv "$(VENV)"
	@$(INSTALL) .
	@"$(BIN)/python" -m compileall -q medeval_lib
	@touch "$@"

$(VENV)/.dev $(VENV)/.lab: $(VENV)/.%: $(VENV)/.light
	@echo "Adding the $* tools to $(VENV)" >&2
	@$(INSTALL) ".[$*]"
	@touch "$@"
