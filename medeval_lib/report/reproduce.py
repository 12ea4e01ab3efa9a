"""Run a paper's notebook through papermill, and write its results folder."""

import ast
import json
import logging
import os
import platform
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from medeval_lib.basics.parameters import as_kind
from medeval_lib.basics.wording import count
from medeval_lib.errors import InputError, unknown
from medeval_lib.papers.loading import paper_keys
from medeval_lib.report import results_folder
from medeval_lib.report.executing import Kernels, execute, side_by_side
from medeval_lib.version import __version__

_PACKAGES = ("numpy", "rapidfuzz", "regex", "pandas", "matplotlib", "papermill", "pycocoevalcap", "nltk")
_log = logging.getLogger(__name__)

Reproduction = tuple[Path, dict[str, Any]]  # the report, and its manifest


def notebook_path(name: str) -> Path:
    """Notebooks ship inside the installed package, and stand beside it in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "notebooks"
    return (inside if inside.is_dir() else package.parent / "notebooks") / f"{name}.ipynb"


def defaults(notebook: Path) -> dict[str, Any]:
    """The plain values in the cell tagged `parameters`."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
    except OSError as error:
        raise InputError(
            f"Cannot read {notebook} ({error.strerror}). Put the notebook there, or name another."
        ) from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{notebook} is not a notebook. Save it from JupyterLab, and name that file.") from None
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    if len(tagged) != 1:
        raise InputError(f"{notebook} needs exactly one cell tagged `parameters`. Add the tag in JupyterLab.")
    try:
        statements = ast.parse("".join(tagged[0]["source"])).body
        return {ast.unparse(s.targets[0]): ast.literal_eval(s.value) for s in statements if isinstance(s, ast.Assign)}
    except (SyntaxError, ValueError):
        raise InputError(
            f'{notebook}: the cell tagged `parameters` must hold plain values, such as runs = "my-runs". Move other '
            "code to the next cell."
        ) from None


def typed(given: Mapping[str, str], known: Mapping[str, Any]) -> dict[str, Any]:
    """Check the names, and give each value its default's type. papermill would guess: 007 would become 7."""
    values: dict[str, Any] = {}
    for spelt, text in given.items():
        name = _plain(spelt)
        if name not in known:
            raise unknown("parameter", spelt, [key.upper() if spelt.isupper() else key for key in known])
        if name in ("base_url", "model_url") and text:
            from medeval_lib.llm.endpoint import checked_url

            checked_url(text)  # before a password in it could reach the notebook
        kind = type(known[name])
        values[name] = as_kind(spelt, text, kind if kind in (bool, int, float) else str)
    return values


def reproduce(notebook: str | Path, given: Mapping[str, str], out: Path) -> Reproduction:
    """Run a bundled notebook by name, or any by its path, into `out/<name>/`.

    A failed run changes nothing in that folder.
    """
    [(_, outcome)] = side_by_side({"": partial(_run, notebook, given, out, below_index=False)}, 1)
    return outcome.result()


def _run(
    notebook: str | Path, given: Mapping[str, str], out: Path, kernels: Kernels, *, below_index: bool
) -> Reproduction:
    notebook = notebook_path(notebook) if isinstance(notebook, str) else notebook
    name = notebook.stem
    if notebook.resolve().is_relative_to((out / name).resolve()):
        raise InputError(f"{notebook} is in the folder that this run replaces. Copy it elsewhere, and name the copy.")
    known = defaults(notebook)
    parameters = typed(given, known)
    failed = out / f"{name}.failed.ipynb"
    with results_folder.staged(out / name) as folder:
        executed = folder / notebook.name
        execute(notebook, executed, parameters, failed, kernels, among_papers=below_index)
        results_folder.write_html(executed, below_index=below_index or results_folder.has_index(out))
        versions = {"medeval": __version__, "python": platform.python_version()}
        versions |= {package: version(package) for package in _PACKAGES}
        manifest = results_folder.write_manifest(
            folder, {"notebook": name, "parameters": known | parameters, "versions": versions}
        )
    if failed.is_file() and b'"papermill"' in failed.read_bytes():
        failed.unlink(missing_ok=True)
    return out / name / f"{name}.html", manifest


def reproduce_all(given: Mapping[str, str], out: Path) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    """Run the papers side by side. Yield each one's key, report and manifest as it ends, and last the index's path.

    A parameter goes to the papers that have it. One paper's failure does not stop the others, and is raised at the end.
    """
    from medeval_lib.report.index import write_index

    known, failures = {}, {}
    for key in paper_keys():
        try:
            known[key] = defaults(notebook_path(key))
        except InputError as error:
            failures[key] = str(error)
    parameters = typed(given, {name: value for values in known.values() for name, value in values.items()})
    if parameters.get("cells"):
        raise InputError("A file of printed cells belongs to one paper. Give `cells` to that paper's target.")
    results_folder.check_index(out)
    jobs = {}
    for key, names in known.items():
        its_own = {name: value for name, value in given.items() if _plain(name) in names}
        jobs[key] = partial(_run, key, its_own, out, below_index=True)
    at_once = _at_once(parameters, len(jobs))
    _log.info("Running %s, %d at a time.", count(len(jobs), "paper"), at_once)
    manifests = {}
    for key, outcome in side_by_side(jobs, at_once):
        try:
            report, manifests[key] = outcome.result()
        except InputError as error:
            failures[key] = str(error)
        else:
            yield key, report, manifests[key]
    if manifests:
        yield "all", write_index(out, {key: manifests[key] for key in known if key in manifests}, failures), {}
    if failures:
        raise InputError("\n".join(f"{key}: {failures[key]}" for key in sorted(failures)))


def _at_once(parameters: Mapping[str, Any], papers: int) -> int:
    """The clinical models fill a laptop's memory, and a server's rate limit and reply log are shared."""
    if parameters.get("clinical") or parameters.get("judge") or parameters.get("model"):
        return 1
    # More than there are cores, or a long notebook that started last would end up running alone.
    return max(1, min(papers, 2 * (os.cpu_count() or 1) + 1))


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")
