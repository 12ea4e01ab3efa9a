"""Folders of results: MedEvalKit's <model>/<DATASET>/results.json, and ViMed-PET's file for each item."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from medeval_lib.errors import InputError
from medeval_lib.runs import formats
from medeval_lib.runs.names import name_key
from medeval_lib.runs.table import Table

# Invented questions, reports and replies, for teaching and for machines with no network.
SAMPLE = Path(__file__).with_name("sample")
_NAMES = ("results.json", "results.jsonl")
_MAX_DEPTH = 5


@dataclass(frozen=True)
class ResultFile:
    model: str
    folder: str
    path: Path


def find_results(root: Path) -> list[ResultFile]:
    """Every results file under `root`, which may also be one model's own folder."""
    layout = "The layout is FOLDER/<model>/<DATASET>/results.json."
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. {layout}")
    found = []
    for folder, subfolders, files in os.walk(root, followlinks=True):
        parts = Path(folder).relative_to(root).parts
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and len(parts) < _MAX_DEPTH)
        for name in (name for name in _NAMES if name in files):
            *above, dataset = (*Path(os.path.abspath(root)).parts, *parts)  # noqa: PTH100  (links keep their names)
            # MedEvalKit's script can repeat the dataset's name: <model>/PATH_VQA/PATH_VQA.
            outer, inner = ([p for p in path if name_key(p) != name_key(dataset)] for path in (above, parts))
            model = "/".join(inner or outer[-1:])
            found.append(ResultFile(model, dataset, Path(folder, name)))
    if not found:
        raise InputError(f"{root} holds no results.json. {layout}")
    return found


def of_documents(folder: Path) -> Table:
    """An item for each JSON file. Its name is the id, and its content, a list of lesions, is the text."""
    files = sorted(file for file in folder.glob("*.json") if not file.name.startswith("."))
    texts = [formats.read_text(file) for file in files]
    for file, text in zip(files, texts, strict=True):
        if text.lstrip()[:1] not in ("", "[", '"'):
            raise InputError(f"{folder} is a folder, and {file.name} in it is no list of lesions. Name one file.")
    digest = hashlib.sha256("\0".join([*(file.name for file in files), *texts]).encode()).hexdigest()
    columns = {"id": [file.stem for file in files], "text": texts}
    return Table(folder, columns, range(1, len(files) + 1), "file", sha256=digest)
