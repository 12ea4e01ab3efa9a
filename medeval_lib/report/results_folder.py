"""The results folder: built aside, and put in place only when it is whole."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

from medeval_lib.errors import InputError

FORMAT = "medeval-results"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
INDEX = "index.html"
GENERATOR = '<meta name="generator" content="medeval">'  # marks an index as ours to replace
_TEMPLATE = Path(__file__).with_name("template")
_IMPORTING = Lock()  # nbconvert's modules import each other, which two threads cannot do at once
# How the runner tells a notebook where to save.
FOLDER_VARIABLE = "MEDEVAL_RESULTS_FOLDER"
OUT_VARIABLE = "MEDEVAL_OUT"  # the folder above the report's, which outlasts a failed run
AMONG_VARIABLE = "MEDEVAL_AMONG_PAPERS"  # set if the same parameters go to other papers too
# In a scratch folder: a mark that we made it, and a lock that is held while its run lives.
_OURS, _IN_USE = "medeval-scratch", "in-use.lock"


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """An empty folder that replaces `target` if the block succeeds."""
    from filelock import FileLock

    target = target.resolve() if target.is_symlink() else target
    turn = FileLock(target.with_name(f".{target.name}.lock"))
    with ExitStack() as cleanup:
        _check_replaceable(target)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with turn:
                _clear_up_after_kills(target)
                scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent)).absolute()
                cleanup.callback(_remove, scratch, target)
                cleanup.enter_context(FileLock(scratch / _IN_USE))
                (scratch / _OURS).touch()
                (scratch / "new").mkdir()
        except OSError as error:
            raise InputError(f"Cannot write to {target.parent} ({error.strerror}). Choose another --out.") from None
        yield scratch / "new"
        with turn:
            _check_replaceable(target)
            if target.exists():
                _keep_additions(target, scratch / "new")
                target.rename(scratch / "old")
            (scratch / "new").rename(target)


def _remove(scratch: Path, target: Path) -> None:
    """If a run was stopped between its two renames, the last good results go back first."""
    if (scratch / "old").exists() and not target.exists():
        (scratch / "old").rename(target)
    shutil.rmtree(scratch, ignore_errors=True)


def _clear_up_after_kills(target: Path) -> None:
    from filelock import FileLock, Timeout

    for scratch in target.parent.glob(f".{target.name}-*/{_OURS}"):
        with suppress(Timeout), FileLock(scratch.with_name(_IN_USE), timeout=0):
            _remove(scratch.parent, target)


def write_manifest(folder: Path, facts: dict[str, Any]) -> dict[str, Any]:
    """Complete what the notebook recorded with these facts and the list of files."""
    path = folder / MANIFEST
    # A user's notebook need not end in `report.finish`.
    recorded = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, **facts, **recorded, "files": _files(folder)}
    path.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return manifest


def load_exporter() -> Any:
    with _IMPORTING:
        from nbconvert.exporters.html import HTMLExporter

    return HTMLExporter


def write_html(notebook: Path, *, below_index: bool) -> None:
    """One file that needs no network: styles and figures are inside it."""
    options = {"template_name": "basic", "template_file": "report.html.j2", "extra_template_paths": [str(_TEMPLATE)]}
    html, _ = load_exporter()(**options).from_filename(str(notebook), {"index": f"../{INDEX}" if below_index else ""})
    notebook.with_suffix(".html").write_text(html, encoding="utf-8")


def has_index(out: Path) -> bool:
    index = out / INDEX
    return index.is_file() and GENERATOR.encode() in index.read_bytes()[:500]


def check_index(out: Path) -> None:
    if (out / INDEX).exists() and not has_index(out):
        raise InputError(f"{out / INDEX} was not written by medeval, so it is left alone. Choose another --out.")


def _files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _check_replaceable(target: Path) -> None:
    if target.exists() and not _manifest(target) and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} was not written by medeval, so it is left alone. Choose another --out.")


def _keep_additions(target: Path, new: Path) -> None:
    """Carry over whatever a user put into the results folder: files, links and folders."""
    ours = set((_manifest(target) or {}).get("files", ()))
    for path in sorted(target.rglob("*")):
        name = path.relative_to(target).as_posix()
        if path.is_dir() and not path.is_symlink():
            (new / name).mkdir(exist_ok=True)
        elif name not in ours and not os.path.lexists(new / name):
            shutil.copy2(path, new / name, follow_symlinks=False)
