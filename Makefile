PYTHON ?= python3
VENV ?= .venv
OUT ?= results

BIN := $(VENV)/bin
# The clinical packages force an old numpy, so they have an environment and a lock of their own.
HEAVY := $(VENV)-clinical
NO := 0 false False FALSE no No NO off Off OFF none None NONE
pip = "$(1)/bin/python" -m pip install -qq --disable-pip-version-check --constraint requirements/$(2).txt
# Offline, pip may use only what is on this machine.
OFFLINE := $(filter-out $(NO),$(value MEDEVAL_OFFLINE))
ifeq ($(OFFLINE),)
install = $(call pip,$(1),$(2)) --editable "$(3)"
else
install = { $(call pip,$(1),$(2)) --no-index --editable "$(3)" \
	|| { echo "The packages for $(1) are not on this machine, and MEDEVAL_OFFLINE forbids downloads. Unset it." >&2; false; }; }
endif
create = "$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make PYTHON=python3.12 ...")' \
	&& { test -x "$(1)/bin/pip" || "$(PYTHON)" -m venv "$(1)"; }
add = echo "Adding the $(3) extra to $(1)" >&2 && $(call install,$(1),$(2),.[$(or $(EXTRAS_$(3)),$(3))]) && touch "$(1)/.$(3)"
# The sizes are those of the pinned wheels, for x86-64 Linux and for Apple silicon.
TORCH := torch==2.13.0
size_of_torch = ls -d "$(1)"/lib/python*/site-packages/torch >/dev/null 2>&1 || printf '%s\n' \
	"This installs torch. On Linux that is a download of 2.7 GB, most of it for NVIDIA GPUs; on a Mac, 0.1 GB." \
	"For the CPU build on Linux (0.2 GB), press Ctrl-C, run the next line, and then make again:" \
	"  \"$(1)/bin/pip\" install $(TORCH) --index-url https://download.pytorch.org/whl/cpu" >&2
# Files run side by side, so each gets one thread.
pytest = OMP_NUM_THREADS=1 "$(1)/bin/python" -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# Stamps that stand for several extras.
EXTRAS_dev := dev,predict
EXTRAS_hf := hf,predict
EXTRAS_full := dev,predict,hf,cluster,serve
PIN := uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --custom-compile-command "make lock" --quiet

# CLINICAL=1 is a notebook parameter, and also picks the environment. READY is that environment's stamp.
READY := $(if $(filter 1 true True TRUE yes Yes YES on On ON,$(value CLINICAL) $(value clinical)),$(HEAVY)/.clinical,$(VENV)/.light)
READY_FOLDER := $(patsubst %/,%,$(dir $(READY)))
MEDEVAL := "$(dir $(READY))bin/medeval"

ifneq ($(wildcard ../shared/data),)
MEDEVAL_DATA ?= $(CURDIR)/../shared/data
export MEDEVAL_DATA
endif

# Any other NAME=VALUE on the command line is a notebook parameter, so a misspelt one is caught.
# Values are passed unexpanded and quoted: a path may hold spaces, quotes or a dollar sign.
SETTINGS := PYTHON VENV OUT MEDEVAL_DATA MEDEVAL_CACHE MEDEVAL_OFFLINE MEDEVAL_MODEL_KEY NLTK_DATA JAVA_HOME PATH CI HF_HOME HF_HUB_OFFLINE HF_TOKEN OPENAI_API_KEY OPENAI_BASE_URL CUDA_VISIBLE_DEVICES
GIVEN := $(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(name)))
NAMES := $(sort $(filter-out $(SETTINGS),$(GIVEN)))
quote = '$(subst ','\'',$(value $(1)))'
PARAMETERS = $(foreach name,$(NAMES),-p $(name) $(call quote,$(name)))
unexport OUT PARAMETERS $(NAMES)

PAPERS := $(patsubst medeval_lib/papers/%/paper.toml,%,$(sort $(wildcard medeval_lib/papers/*/paper.toml)))

.PHONY: help $(addprefix reproduce-,$(PAPERS) all) review course lessons lab predict-tools hf cluster bertscore bertscore-if-possible model-tools-if-possible clinical test test-full lint bench docs guides lock

help: ## List the targets
	@printf '  make reproduce-%-9s Regenerate this paper'"'"'s tables and figures\n' $(PAPERS)
	@echo "  make reproduce-all       All of them, summed up in results/index.html"
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-19s %s\n", $$1, $$2}' Makefile
	@echo
	@echo "Notebook parameters pass through: make reproduce-fleming RUNS=my-runs SEED=1 OUT=results"
	@echo "Check a row with a served model:  make reproduce-fleming MODEL=NAME MODEL_URL=URL ROW=Fleming-VL-8B SAMPLE=300"

$(addprefix reproduce-,$(PAPERS) all): reproduce-%: $(READY)
	@$(MEDEVAL) reproduce $* --out $(call quote,OUT) $(PARAMETERS)

# ViMed-PET prints BERTScore, which needs torch. The clinical environment has it already.
ifeq ($(READY)$(filter $(NO),$(value BERTSCORE) $(value bertscore)),$(VENV)/.light)
reproduce-vimedpet reproduce-all: bertscore-if-possible
endif

# A model to run needs the readers of its benchmarks, and one in this process torch too.
FOR_MODEL := $(if $(filter hf:%,$(value MODEL) $(value model)),hf,$(if $(value MODEL)$(value model),predict))
ifneq ($(FOR_MODEL),)
$(addprefix reproduce-,$(PAPERS) all): model-tools-if-possible
endif

model-tools-if-possible: $(READY)
	@if [ -n "$(if $(OFFLINE),yes)" ] || [ "$(READY_FOLDER)/.$(FOR_MODEL)" -nt "$(READY)" ]; then :; else \
		$(if $(filter hf,$(FOR_MODEL)),$(call size_of_torch,$(READY_FOLDER));) \
		$(call add,$(READY_FOLDER),$(subst .,,$(notdir $(READY))),$(FOR_MODEL)) \
			|| echo "warning: the install failed. Going on with the packages that are there." >&2; \
	fi

bertscore-if-possible: $(VENV)/.light
	@if [ -f "$(VENV)/.bertscore" ] && [ ! "$(VENV)/.light" -nt "$(VENV)/.bertscore" ]; then :; \
	elif [ -n "$(if $(OFFLINE),yes)" ]; then \
		echo "warning: MEDEVAL_OFFLINE is set, so torch is not installed. Going on without BERTScore, unless it is there already." >&2; \
	else \
		echo "ViMed-PET prints BERTScore. To go without it, add BERTSCORE=0." >&2; \
		$(call size_of_torch,$(VENV)); \
		$(call add,$(VENV),light,bertscore) \
			|| echo "warning: the install failed. Going on without BERTScore; \`make bertscore\` tries again." >&2; \
	fi

review: $(READY) ## Review any paper: TABLE=paper.pdf, and perhaps PREDICTIONS=FILE REFERENCES=FILE
	@$(MEDEVAL) review --out $(call quote,OUT) $(PARAMETERS)

course: $(READY) ## Write the course's student and solution notebooks to results/course
	@$(MEDEVAL) notebooks --course $(call quote,OUT)/course

lessons: $(dir $(READY)).lab ## For students: open your own copies of the lessons in JupyterLab
	@$(MEDEVAL) notebooks --course $(call quote,OUT)/course >/dev/null
	"$(dir $(READY))bin/jupyter" lab $(call quote,OUT)/course/student

# The course's sources hold the solutions.
lab: $(dir $(READY)).lab ## Open the papers' notebooks in JupyterLab
	"$(dir $(READY))bin/jupyter" lab notebooks --ContentsManager.hide_globs=course

predict-tools: $(VENV)/.predict ## Add hub datasets, DICOM, NIfTI and video to .venv

hf: $(VENV)/.hf ## Add those, and torch and transformers for hf: models

cluster: $(dir $(READY)).cluster ## Add Dask, for --scheduler; with CLINICAL=1, to .venv-clinical

bertscore: $(VENV)/.bertscore ## Add BERTScore, with torch, to .venv

clinical: $(HEAVY)/.clinical ## Install RadGraph, CheXbert, RaTEScore and BERTScore into .venv-clinical
	@echo "The clinical metrics run with $(HEAVY)/bin/medeval"

test: $(VENV)/.dev ## Run the tests of the light install
	$(call pytest,$(VENV)) -m "not slow"

test-full: $(VENV)/.dev $(HEAVY)/.full ## Run the other tests: METEOR's jar, whole notebooks, Chromium, and all that need torch
	$(call pytest,$(VENV)) -m slow
	$(call pytest,$(HEAVY)) tests/learned/with_torch

lint: $(VENV)/.dev ## Run ruff and mypy
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: $(VENV)/.dev $(HEAVY)/.clinical ## Time the metrics beside the original tools
	@"$(BIN)/python" benchmarks/overlap.py
	@"$(BIN)/python" benchmarks/scale.py
	@"$(BIN)/python" benchmarks/labeler.py
	@"$(BIN)/python" benchmarks/choices.py
	@"$(BIN)/python" benchmarks/waits.py
	@"$(BIN)/python" benchmarks/false_matches.py
	@"$(BIN)/python" benchmarks/sample_coverage.py
	@PYTHONPATH=tests/support "$(BIN)/python" benchmarks/pdfs.py
	@PYTHONPATH=tests/support "$(BIN)/python" benchmarks/calls.py
	@PYTHONPATH=tests/learned/with_torch "$(HEAVY)/bin/python" benchmarks/learned.py

docs: $(VENV)/.light ## Write the manual's generated tables and its examples' outputs again
	@"$(BIN)/python" docs/generate.py
	@"$(BIN)/python" docs/examples.py

guides: $(VENV)/.light ## Compute the audit's blind baselines and noise again, from the public files (needs Java)
	@"$(BIN)/python" -m medeval_lib.auditing.field.measuring_guides

lock: ## Pin the versions again (needs uv)
	$(PIN) $(addprefix --extra ,dev lab bertscore predict hf cluster) --output-file requirements/light.txt
	$(PIN) --all-extras --output-file requirements/clinical.txt

$(VENV)/.light: pyproject.toml requirements/light.txt
	@echo "Installing into $(VENV) (the first time takes a minute or two)" >&2
	@$(call create,$(VENV))
	@$(call install,$(VENV),light,.)
	@"$(BIN)/python" -m compileall -q medeval_lib
	@touch "$@"

$(addprefix $(VENV)/.,dev lab predict cluster): $(VENV)/.%: $(VENV)/.light
	@$(call add,$(VENV),light,$*)

$(addprefix $(VENV)/.,hf bertscore): $(VENV)/.%: $(VENV)/.light
	@$(call size_of_torch,$(VENV))
	@$(call add,$(VENV),light,$*)

$(HEAVY)/.clinical: pyproject.toml requirements/clinical.txt
	@echo "Installing into $(HEAVY) (the first time takes some minutes)" >&2
	@$(call create,$(HEAVY))
	@$(call size_of_torch,$(HEAVY))
	@$(call install,$(HEAVY),clinical,.[clinical])
	@touch "$@"

$(addprefix $(HEAVY)/.,full lab cluster): $(HEAVY)/.%: $(HEAVY)/.clinical
	@$(call add,$(HEAVY),clinical,$*)
