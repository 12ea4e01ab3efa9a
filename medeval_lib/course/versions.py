"""A lesson's two versions, from the solution regions that are marked in its source."""

import ast
import json
import re
from collections.abc import Callable
from textwrap import dedent

from medeval_lib.errors import InputError

_REGION = re.compile(r"(?ms)^( *)(?:#|<!--) BEGIN SOLUTION(?: -->)?\n(.*?)\n *(?:#|<!--) END SOLUTION(?: -->)?$")


def solution_version(notebook: str) -> str:
    return _rewritten(notebook, lambda kind, indent, solution: solution)


def student_version(notebook: str) -> str:
    return _rewritten(notebook, _blank)


def _blank(kind: str, indent: str, solution: str) -> str:
    """A blank that runs, so that the check can say what is missing."""
    if kind != "code":
        return "*Your answer:*"
    last = ast.parse(dedent(solution)).body[-1]
    start = f"{ast.unparse(last.targets[0])} =" if isinstance(last, ast.Assign) else "return"
    return f"{indent}{start} ...  # your code here"


def _rewritten(notebook: str, fill: Callable[[str, str, str], str]) -> str:
    def source(kind: str, text: str) -> str:
        return _REGION.sub(lambda region: fill(kind, region[1], region[2]), text)

    content = json.loads(notebook)
    for cell in content["cells"]:
        text = source(cell["cell_type"], "".join(cell["source"]))
        if re.search(r"(?i)(#|<!--) *(BEGIN|END) SOLUTION", text):  # it would hand the solution to the class
            raise InputError(f"The cell {cell.get('id')!r} has a solution marker that is misspelt or has no partner.")
        cell["source"] = text.splitlines(keepends=True)
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
    return json.dumps(content, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
