"""make, plain papermill and a cell in JupyterLab give a parameter the same value."""

import json
import subprocess
import sys
from pathlib import Path

import papermill
import pytest
from checkout import ROOT
from papermill.cli import _resolve_type as papermills_guess

import medeval_lib as me
from medeval_lib import notebook as nb
from medeval_lib.notebook.arguments import KINDS
from medeval_lib.report import reproduce

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
DEFAULTS = {"allow_mimic_upload": False, "seed": 0, "runs": ""}


def checked(**variables):
    nb.check_parameters(variables)
    return variables


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        *(("allow_mimic_upload", text, False) for text in ("false", "False", "FALSE", "no", "off", "0", "None")),
        *(("allow_mimic_upload", text, True) for text in ("true", "True", "yes", "1")),
        ("seed", "3", 3),
        ("runs", "my runs", "my runs"),
    ],
)
def test_the_three_ways_agree(name, text, value):
    ways = [reproduce.typed({name: text}, DEFAULTS), checked(**{name: papermills_guess(text)}), checked(**{name: text})]
    assert [(way[name], type(way[name])) for way in ways] == [(value, type(value))] * 3


@pytest.mark.parametrize(
    ("name", "text"), [("allow_mimic_upload", "maybe"), ("allow_mimic_upload", "2"), ("seed", "1.5"), ("seed", "True")]
)
def test_the_three_ways_refuse_alike(name, text):
    for attempt in (lambda: reproduce.typed({name: text}, DEFAULTS), lambda: checked(**{name: papermills_guess(text)})):
        with pytest.raises(me.InputError, match=f"The parameter {name} must be"):
            attempt()


def test_a_text_that_papermill_made_a_number_of_is_refused():
    with pytest.raises(me.InputError, match="-r"):
        checked(runs=papermills_guess("007"))


def test_paths_and_weights_are_read_and_a_second_check_changes_nothing():
    once = checked(runs=Path("a b"), cells=None, weights="chexbert=a.pth; radgraph=b")
    assert once == checked(**once) == {"runs": "a b", "cells": "", "weights": {"chexbert": "a.pth", "radgraph": "b"}}


def test_a_judges_settings_may_be_text_and_the_temperature_may_be_left_to_the_paper():
    given = checked(judge_settings="temperature=1; max_tokens=4000; reasoning_effort=low", temperature="")
    model = nb.judge_named("m", **given["judge_settings"]).model
    assert (model.temperature, model.max_tokens, model.reasoning_effort) == (1, 4000, "low")
    assert [given["temperature"], checked(temperature="0")["temperature"]] == [None, 0]
    with pytest.raises(me.InputError, match="Did you mean 'max_tokens'"):
        nb.judge_named("m", max_token="9")


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_first_code_says_how_to_install_the_kit(notebook):
    first = next(cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["cell_type"] == "code")
    assert first["source"][-1].startswith("# %pip install")


def test_a_notebook_that_saved_nothing_says_so(displayed):
    paper = me.paper("vti")
    nb.Report().finish(nb.rescore(paper, nb.own_outputs(paper, "")))
    assert "medeval reproduce vti" in displayed[-1].text


def test_the_steps_themselves_take_no_text_for_true(write, tmp_path):
    """So that a copy of an older notebook is safe too."""
    assert nb.judge_named("m", allow_mimic_upload="false").session.barred_host
    write(
        "mine/VQA_RAD/results.json",
        [{"question": "Is the ___ year old well?", "answer": "no", "response": "I cannot."}],
    )
    paper = me.paper("fleming")
    own = nb.rescore(paper, nb.own_outputs(paper, tmp_path), clinical="false")
    assert own.settings["clinical"] is False
    assert "year old" not in nb.disagreements(own, quote_mimic="false").to_frame().to_csv()


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_papermill_lists_every_parameter_with_its_help(notebook):
    listed = papermill.inspect_notebook(str(notebook))
    assert list(listed) == list(reproduce.defaults(notebook))
    assert all(entry["help"] for entry in listed.values())


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_parameter_of_every_notebook_is_checked(notebook):
    cells = [cell for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"] if cell["cell_type"] == "code"]
    after = next(at for at, cell in enumerate(cells) if "parameters" in cell["metadata"].get("tags", ())) + 1
    defaults = reproduce.defaults(notebook)
    for name, default in defaults.items():
        assert default is None or KINDS.get(name, str) in (type(default), dict)
        with pytest.raises(me.InputError, match=f"The parameter {name} must be"):
            exec("".join(cells[after]["source"]), {"nb": nb, "me": me, **defaults, name: [1.5]})


@pytest.mark.slow
def test_plain_papermill_does_not_take_false_for_true(tmp_path, no_data):
    notebook = json.loads(reproduce.notebook_path("bimedix2").read_text(encoding="utf-8"))
    last = next(at for at, cell in enumerate(notebook["cells"]) if "check_parameters" in "".join(cell["source"]))
    notebook["cells"][last]["source"].append("\nassert allow_mimic_upload is False")
    (tmp_path / "in.ipynb").write_text(json.dumps(notebook | {"cells": notebook["cells"][: last + 1]}))
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "allow_mimic_upload", "false"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
