"""The commands that run or copy notebooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from medeval_lib.cli import options, terminal
from medeval_lib.cli.options import PATH
from medeval_lib.errors import InputError, unknown


@click.command()
@click.argument("paper")
@options.notebook
def reproduce(paper: str, parameter: Sequence[tuple[str, str]], out: Path) -> None:
    """Run a paper's notebook and write its report.

    PAPER is a paper's name, such as fleming; or all, which runs the papers side by side and also writes
    DIR/index.html; or the path of your own copy of a notebook.
    """
    from medeval_lib.basics.text import name_key
    from medeval_lib.papers.loading import paper_keys
    from medeval_lib.report import reproduce as runner

    if paper.endswith(".ipynb"):
        _announce(*runner.reproduce(Path(paper).expanduser(), dict(parameter), out.expanduser()))
        return
    if name_key(paper) not in ("all", *paper_keys()):
        raise unknown("paper", paper, [*paper_keys(), "all"])
    if name_key(paper) != "all":
        _announce(*runner.reproduce(name_key(paper), dict(parameter), out.expanduser()))
        return
    for key, report, manifest in runner.reproduce_all(dict(parameter), out.expanduser()):
        if manifest:
            _announce(report, manifest)
        else:
            terminal.show([f"Index of {key} papers: {report}"])


@click.command()
@options.notebook
def review(parameter: Sequence[tuple[str, str]], out: Path) -> None:
    """Write a reviewer's report on any paper's outputs or table.

    For example: medeval review -p table paper.pdf -p predictions preds.csv -p references gts.csv
    """
    from medeval_lib.report import reproduce as runner

    if not {"predictions", "table"} & {name.lower() for name, value in parameter if value}:
        runner.typed(dict(parameter), runner.defaults(runner.notebook_path("review")))  # a misspelling is likelier
        raise InputError("A review needs outputs, a table or both: make review TABLE=paper.pdf PREDICTIONS=FILE")
    _announce(*runner.reproduce("review", dict(parameter), out.expanduser()))


def _announce(report: Path, manifest: dict[str, Any]) -> None:
    terminal.warn(manifest.get("notices", ()))
    if manifest.get("data") == "sample":
        terminal.say(["*" * 72, "  INVENTED SAMPLE DATA: no public output was scored in this report.", "*" * 72])
    if manifest.get("verdicts"):
        terminal.show(["Printed cells: " + ", ".join(f"{n} {verdict}" for verdict, n in manifest["verdicts"].items())])
    if words := manifest.get("agreement"):
        terminal.show([f"Against your run's 95% intervals: {', '.join(f'{n} {word}' for word, n in words.items())}"])
    terminal.show([f"Report: {report}"])


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--course", is_flag=True, help="Only the course, in its student and solution versions.")
def notebooks(folder: Path, course: bool) -> None:
    """Copy the notebooks and the course into a folder.

    A file that you have changed is never overwritten.
    """
    from medeval_lib.course.copying import copy_notebooks, write_course

    terminal.show([str(path) for path in (write_course if course else copy_notebooks)(folder.expanduser())])
