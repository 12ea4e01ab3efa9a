import csv
import json
import os
import shutil
import socket
import subprocess
from types import SimpleNamespace

import fake_endpoint
import pytest
import typesetting
from bs4 import BeautifulSoup
from checkout import ROOT
from hypothesis import HealthCheck, settings
from IPython import display as ipython
from look_alikes import look_alikes  # noqa: F401  (a fixture)
from playwright.sync_api import sync_playwright
from quiz import manifest, predict  # noqa: F401  (fixtures)

import medeval_lib as me
from medeval_lib import cli
from medeval_lib.basics.files import cache_folder
from medeval_lib.data import catalogue
from medeval_lib.errors import NotComputed
from medeval_lib.metrics.overlap import java, meteor

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def lacking(what):
    if os.environ.get("MEDEVAL_NO_SKIPS"):
        pytest.fail(f"No test may skip here, but this one needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def no_network(tmp_path_factory):
    """Downloads go to a proxy on a loopback port that nobody listens on, and fail at once.

    The cache lacks the files that are fetched on demand, so no result depends on what a developer has run before.
    """
    cache = tmp_path_factory.mktemp("cache")
    (cache / "data").mkdir()
    for name in {entry.name.split("/")[0] for entry in catalogue.entries().values() if not entry.on_demand}:
        if (cache_folder() / "data" / name).exists():
            (cache / "data" / name).symlink_to(cache_folder() / "data" / name)
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEDEVAL_CACHE", str(cache))
        closed.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            patch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            patch.setenv(name, "127.0.0.1")
        yield


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    """No test can spend a developer's money."""
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "MEDEVAL_MODEL_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def public():
    """The path of a catalogued file."""

    def path(name):
        if not catalogue.locate(name):
            lacking(f"{name}; run `medeval data fetch`")
        return me.fetch(name)

    return path


@pytest.fixture(scope="session")
def read_public(public):
    return lambda *names: me.read(*map(public, names))


@pytest.fixture
def no_data(monkeypatch, tmp_path):
    monkeypatch.delenv("MEDEVAL_DATA", raising=False)
    monkeypatch.setenv("MEDEVAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def needs_java():
    if not java.executable():
        lacking("Java")


@pytest.fixture
def no_java(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)


@pytest.fixture(scope="session")
def needs_wordnet():
    try:
        meteor.load_wordnet()
    except NotComputed:
        lacking("WordNet; run `python -m nltk.downloader wordnet`")


@pytest.fixture
def write(tmp_path):
    """Write text or bytes as they are, and anything else in the format that the name ends in."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in content))
        elif path.suffix == ".csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([content[0], *(row.values() for row in content)])
        else:
            path.write_text(json.dumps(content))
        return path

    return save


@pytest.fixture
def medeval(capsys):
    """Run the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            cli.main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=stopped.value.code, out=out, err=err, json=parsed)

    return run


@pytest.fixture
def case(medeval, monkeypatch):
    """Run the command of one of tests/cases in its folder, with any further arguments."""

    def run(name, *more):
        commands = json.loads((ROOT / "tests/cases/commands.json").read_text())
        monkeypatch.chdir(ROOT / "tests/cases" / name)
        return medeval(*commands[name], *more)

    return run


@pytest.fixture
def endpoint(monkeypatch, tmp_path):
    """A fake server that answers yes, with an empty cache."""
    monkeypatch.setenv("MEDEVAL_CACHE", str(tmp_path / "cache"))
    with fake_endpoint.serving(lambda _: "yes") as server:
        yield server


@pytest.fixture
def displayed(monkeypatch):
    """Each piece of HTML that a report displays, parsed."""
    pages = []
    monkeypatch.setattr(
        ipython, "display", lambda data, **_: pages.append(BeautifulSoup(data["text/html"], "html.parser"))
    )
    return pages


@pytest.fixture(scope="module")
def browser():
    """The machine's own Chromium, with all of its background traffic off."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        lacking("Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def typeset(tmp_path):
    """Run pdfLaTeX over a whole document, and give the PDF's path."""
    needed = ["llncs.cls", "IEEEtran.cls", "elsarticle.cls", "acmart.cls", "multirow.sty"]
    if not shutil.which("pdflatex") or subprocess.run(["kpsewhich", *needed], capture_output=True).returncode:
        lacking("pdflatex, with texlive-publishers, texlive-latex-extra and texlive-fonts-recommended")
    return lambda source: typesetting.typeset(source, tmp_path)


@pytest.fixture
def compiled(tmp_path):
    """Run pdfLaTeX over some tables, and give the text of the result."""
    tools = {name: shutil.which(name) for name in ("pdflatex", "pdftotext")}
    if not all(tools.values()):
        lacking("pdflatex and pdftotext")

    def run(tables):
        preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs,graphicx}"
        body = "\\clearpage\n".join(tables)
        (tmp_path / "all.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}", encoding="utf-8")
        done = subprocess.run([tools["pdflatex"], "-interaction=nonstopmode", "all"], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stdout[-1500:]
        return subprocess.check_output([tools["pdftotext"], "all.pdf", "-"], cwd=tmp_path, text=True)

    return run
