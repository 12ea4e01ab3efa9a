"""What `make` installs, and that the wheel works away from the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest
from checkout import ROOT

# Stands for the environment's python and medeval. Each notes its arguments, and pip fails on request.
STAND_IN = """#!/bin/sh
echo "$(basename "$0") $* offline=$MEDEVAL_OFFLINE" >>"$(dirname "$0")/calls"
[ "$1 $2 $PIP_FAILS" != "-m pip yes" ]
"""


@pytest.fixture
def make(write, tmp_path):
    """Run make on a light environment that is ready, and whose programs are stand-ins."""
    for program in ("python", "pip", "medeval"):
        write(f"venv/bin/{program}", STAND_IN).chmod(0o755)
    write("venv/.light", "")

    def run(*arguments, pip_fails=False):
        log = write("venv/bin/calls", "")
        environment = {"PATH": os.environ["PATH"], "PIP_FAILS": "yes" if pip_fails else "no"}
        command = ["make", f"VENV={tmp_path}/venv", f"--old-file={tmp_path}/venv/.light", *arguments]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        calls = log.read_text().splitlines()
        return SimpleNamespace(
            status=done.returncode,
            err=done.stderr,
            installs=[call for call in calls if call.startswith("python -m pip")],
            commands=[call for call in calls if call.startswith("medeval")],
        )

    return run


@pytest.mark.parametrize("target", ["reproduce-all", "bertscore", "hf"])
def test_the_size_of_torch_is_told_before_it_is_installed_once(make, target):
    first = make(target)
    assert (first.status, len(first.installs)) == (0, 1)
    assert first.err.index("2.7 GB") < first.err.index("whl/cpu") < first.err.index("Adding the")
    again = make(target)
    assert (again.status, again.installs, again.err) == (0, [], "")


def test_a_torch_that_is_there_is_not_announced(make, write):
    write("venv/lib/python3.11/site-packages/torch/__init__.py", "")
    done = make("bertscore")
    assert ("GB" in done.err, len(done.installs)) == (False, 1)


def test_the_sizes_are_those_of_the_pinned_torch():
    (told,) = re.findall(r"^TORCH := (\S+)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for lock in ("light", "clinical"):
        assert told in (ROOT / f"requirements/{lock}.txt").read_text().split()


@pytest.mark.parametrize("paper", ["all", "vimedpet"])
def test_the_papers_go_on_if_torch_cannot_be_installed(make, paper):
    done = make(f"reproduce-{paper}", pip_fails=True)
    assert (done.status, done.commands) == (0, [f"medeval reproduce {paper} --out results offline="])
    assert "Going on without BERTScore" in done.err
    assert make("bertscore", pip_fails=True).status == 2


def test_offline_is_a_setting_under_which_torch_is_not_tried(make):
    done = make("reproduce-all", "MEDEVAL_OFFLINE=1")
    assert (done.installs, done.commands) == ([], ["medeval reproduce all --out results offline=1"])
    assert "MEDEVAL_OFFLINE" in done.err
    assert len(make("reproduce-all", "MEDEVAL_OFFLINE=false").installs) == 1


def test_offline_pip_asks_no_index(make):
    done = make("predict-tools", "MEDEVAL_OFFLINE=1", pip_fails=True)
    assert (done.status, "--no-index" in done.installs[0], "MEDEVAL_OFFLINE forbids" in done.err) == (2, True, True)


def test_an_extra_that_stands_for_several(make):
    assert "--editable .[hf,predict] " in make("hf").installs[0]


@pytest.mark.parametrize(("model", "extras"), [("served", "predict"), ("hf:owner/name", "hf,predict")])
def test_a_model_to_run_gets_its_packages_once_and_goes_on_without(make, model, extras):
    command = ["reproduce-fleming", f"MODEL={model}"]
    assert make(*command, "MEDEVAL_OFFLINE=1").installs == []
    failed = make(*command, pip_fails=True)
    assert (failed.status, failed.commands) == (
        0,
        [f"medeval reproduce fleming --out results -p MODEL {model} offline="],
    )
    assert f"--editable .[{extras}] " in make(*command).installs[0]
    assert make(*command).installs == make("review", "MODEL=hf:a-row").installs == []


def test_bertscore_can_be_declined(make):
    done = make("reproduce-all", "BERTSCORE=0")
    assert (done.installs, done.commands) == ([], ["medeval reproduce all --out results -p BERTSCORE 0 offline="])


@pytest.mark.slow
def test_the_wheel_holds_all_that_the_commands_need(no_data, no_java, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site, work = tmp_path / "site packages", tmp_path / "my work"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    work.mkdir()

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=work, env=environment, text=True)

    assert python("-c", "import medeval_lib; print(medeval_lib.__file__)").startswith(str(site))
    assert "Printed cells: 392 not checked" in python(
        "-m", "medeval_lib", "reproduce", "fleming", "--out", "my results"
    )
    python("-m", "medeval_lib", "notebooks", "my notebooks")
    copied = [len(list(work.glob(f"my notebooks/{folder}*.ipynb"))) for folder in ("", "course/student/")]
    assert copied == [len(list(ROOT.glob(f"notebooks/{folder}*.ipynb"))) for folder in ("", "course/")]
