"""The manual's examples give the output that it shows, and its lists agree with the code."""

import dataclasses
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import typing
from pathlib import Path

import pytest
from checkout import ROOT

import medeval_lib as me
from medeval_lib import course
from medeval_lib import notebook as nb
from medeval_lib.data import catalogue
from medeval_lib.papers import paper, paper_file, tidy
from medeval_lib.report import reproduce

EXAMPLES = runpy.run_path(str(ROOT / "docs/examples.py"))
Reader = EXAMPLES["Reader"]
PAGES = {page.stem: page.read_text(encoding="utf-8") for page in EXAMPLES["PAGES"]}
# The README's commands that show no output: in its blocks, and in its table of tasks.
COMMANDS = [
    shlex.split(line, comments=True)
    for lines in re.findall(r"(?s)```sh\n(.*?)```", PAGES["README"]) + re.findall(r"\| `(.+?)`", PAGES["README"])
    for line in lines.splitlines()
]


@pytest.fixture(scope="module")
def all_public(public):
    """No example reads the files that may not be passed on."""
    for name, entry in catalogue.entries().items():
        if not entry.on_demand and not name.startswith(("llava-med-chat/", "vimedpet-lesions/mapping_dict")):
            public(name)


@pytest.fixture
def files(public, tmp_path, monkeypatch):
    for name in ("preds.csv", "gts.csv"):
        shutil.copy(public(f"iu-moerad/{name}"), tmp_path)
    shutil.copy(course.invented_paper(), tmp_path / "paper.pdf")
    monkeypatch.chdir(tmp_path)


def pages_with_output():
    """A page that runs a whole notebook is slow. Adding a paper has a test of its own."""
    for name, text in PAGES.items():
        if re.search("```(console|python)", text) and name != "adding-a-paper":
            yield pytest.param(name, marks=[pytest.mark.slow] if "$ medeval reproduce" in text else [])


@pytest.mark.parametrize("name", list(pages_with_output()))
def test_a_page_shows_the_real_output(name, all_public, displayed, tmp_path):
    assert Reader(tmp_path).follow(PAGES[name]) == PAGES[name], "run `make docs`, and read the prose around the change"


def test_stale_output_is_rewritten_and_a_failing_command_is_refused(all_public, tmp_path):
    page = (
        '```csv title="a.csv"\n1\n2\n3\n```\n'
        "```console\n$ cat a.csv\n{}\n...\n```\n"
        "```python\nprint(6 * 7)\n```\n```text\n{}\n```"
    )
    assert Reader(tmp_path / "stale").follow(page.format("old", "older")) == page.format(1, 42)
    with pytest.raises(RuntimeError, match=r"absent\.csv"):
        Reader(tmp_path / "failing").follow("```console\n$ medeval score absent.csv\n```")


@pytest.mark.slow
def test_a_paper_is_added_as_the_manual_says(all_public, write, tmp_path):
    page, reader = PAGES["adding-a-paper"], Reader(tmp_path)
    assert reader.follow(page) == page
    touched = {Path(name).parent.as_posix() for name in re.findall(r'title="(.+)"', page)}
    assert touched == {"medeval_lib/protocols", "medeval_lib/papers/example", "notebooks"}

    # Only the new protocol takes these for copies of their reference, and 243 / 590 is the printed 41.2.
    replies = ["clear lungs"] * 243 + ["effusion"] * 347
    write("runs/Example-7B/IU_XRAY/results.json", [{"gt": "clear XXXX lungs", "pred": reply} for reply in replies])
    reader.run("medeval reproduce example -p runs runs")
    manifest = json.loads((tmp_path / "results/example/manifest.json").read_text(encoding="utf-8"))
    assert manifest["verdicts"] == {"matches": 1, "not checked": 1}


def test_the_commands_that_need_a_server(medeval, endpoint, public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (block,) = re.findall(r"(?s)```sh\n(.*?)```", PAGES["models"])
    predict, score = (
        shlex.split(line)[1:] for line in re.sub(r"http://localhost\S+", endpoint.url, block).splitlines()
    )
    # The catalogue's copy stands in for the hub.
    assert medeval(*predict, "--source", public("vqa-rad/testset.json").parent).status == 0
    assert "accuracy-judged" in medeval(*score).out


@pytest.mark.parametrize("command", [c for c in COMMANDS if c[0] == "make"], ids=" ".join)
def test_the_readmes_make_commands(command, files, medeval, tmp_path):
    """make says what it would run. The quick ones are then run; other tests run the papers' notebooks."""
    environment = {name: text for name, text in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    script = subprocess.check_output(
        [*command, "--dry-run", f"VENV={tmp_path}/venv"], cwd=ROOT, env=environment, text=True
    )
    assert "pip install" in script
    program, *arguments = shlex.split(script.splitlines()[-1])
    if command[1].startswith("reproduce-"):
        paper = "fleming" if arguments[1] == "all" else arguments[1]
        given = dict(zip(arguments[5::3], arguments[6::3], strict=True))
        assert len(reproduce.typed(given, reproduce.defaults(reproduce.notebook_path(paper)))) == len(command) - 2
    elif program.endswith("medeval"):
        result = medeval(*arguments)
        assert (result.status, Path(result.out.splitlines()[-1].removeprefix("Report: ")).exists()) == (0, True)


def unmentioned(names, page):
    return [name for name in names if not re.search(rf"`\[*{name}\b", PAGES[page])]


def test_every_step_and_column_of_the_notebooks_is_in_the_manual():
    assert unmentioned([*nb.__all__, *tidy.COLUMNS], "notebooks") == []


def test_every_key_and_task_of_a_paper_is_in_the_manual():
    classes = (paper.PrintedTable, paper.PrintedMetric, paper.Dataset, paper.PrintedClaim, paper.PublicOutput)
    classes += (paper.Predicting,)
    keys = {field.name for kind in (paper_file.PaperFile, *classes) for field in dataclasses.fields(kind)}
    keys.remove("label")  # a metric's heading gives it
    assert (
        unmentioned([*keys, *typing.get_args(paper.Task), *typing.get_args(paper.BaselineKind)], "adding-a-paper") == []
    )


def test_the_generated_tables_are_current():
    page = (ROOT / "docs/metrics.md").read_text(encoding="utf-8")
    assert page.count("written by `make docs`") == 2
    assert runpy.run_path(str(ROOT / "docs/generate.py"))["generated"](page) == page, "run `make docs`"


def test_every_notebook_parameter_is_in_the_manual():
    manual = "".join(
        (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
        for name in ("reproducing", "checking-a-row", "reviewing")
    )
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        assert [name for name in reproduce.defaults(notebook) if f"`{name}" not in manual.lower()] == []


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/course/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], page


def test_the_citation_has_this_version():
    assert f"\nversion: {me.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
