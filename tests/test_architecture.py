import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = [
    "errors",
    "files",
    "runs",
    "models",
    "metrics",
    "papers",
    "review",
    "display",
    "notebook",
    "kernel",
    "reproduce",
    "course",
    "cli",
]


def test_imports_run_one_way():
    for path in (ROOT / "medeval_lib").rglob("*.py"):
        layer, source = path.relative_to(ROOT).parts[1].removesuffix(".py"), path.read_text(encoding="utf-8")
        if layer not in ("__init__", "__main__", "version"):
            used = set(re.findall(r"from medeval_lib(?:\.| import )(\w+)", source))
            assert used.isdisjoint(LAYERS[LAYERS.index(layer) + 1 :]), path
        assert layer == "display" or not re.search(r"(import|from) matplotlib", source), path


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").rglob("[!.]*.ipynb")), ids=lambda path: path.name)
def test_notebooks_are_committed_without_outputs(path):
    assert not any(cell.get("outputs") for cell in json.loads(path.read_text(encoding="utf-8"))["cells"])
