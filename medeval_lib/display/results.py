"""The results folder: built aside, and put in place only when it is whole."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from medeval_lib.errors import InputError

FORMAT = "medeval-results"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
INDEX = "index.html"
GENERATOR = '<meta name="generator" content="medeval">'  # marks an index as ours to replace
TEMPLATE = Path(__file__).with_name("template")
# How the runner tells a notebook where to save.
FOLDER_VARIABLE = "MEDEVAL_RESULTS_FOLDER"


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """An empty folder that replaces `target` if the block succeeds."""
    from filelock import FileLock

    _check_replaceable(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent)).absolute()
    except OSError as error:
        raise InputError(f"Cannot write to {target.parent} ({error.strerror}). Choose another --out.") from None
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        yield new
        with FileLock(target.with_name(f".{target.name}.lock")):
            _check_replaceable(target)
            try:
                if target.exists():
                    _keep_additions(target, new)
                    target.rename(old)
                new.rename(target)
            finally:
                if old.exists() and not target.exists():
                    old.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_manifest(folder: Path, facts: dict[str, Any]) -> dict[str, Any]:
    """Complete what the notebook recorded with these facts and the list of files."""
    path = folder / MANIFEST
    recorded = json.loads(path.read_text(encoding="utf-8"))
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, **facts, **recorded, "files": _files(folder)}
    path.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return manifest


def write_html(notebook: Path) -> None:
    """One file that needs no network: styles and figures are inside it."""
    import nbconvert

    exporter: Any = nbconvert.HTMLExporter
    options = {"template_name": "basic", "template_file": "report.html.j2", "extra_template_paths": [str(TEMPLATE)]}
    html, _ = exporter(**options).from_filename(str(notebook))
    notebook.with_suffix(".html").write_text(html, encoding="utf-8")


def check_index(out: Path) -> None:
    index = out / INDEX
    if index.exists() and (not index.is_file() or GENERATOR.encode() not in index.read_bytes()[:500]):
        raise InputError(f"{index} was not written by medeval, so it is left alone. Choose another --out.")


def write_whole(target: Path, content: bytes) -> None:
    """Replace a file in one step, so that a full disk or Ctrl-C leaves the old one."""
    scratch = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        scratch.write_bytes(content)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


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
    """Carry over whatever a user put into the results folder."""
    for name in set(_files(target)) - set((_manifest(target) or {}).get("files", ())) - set(_files(new)):
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(target / name, new / name, follow_symlinks=False)
