"""The toolkits' own prompts. Their wording is not ours to ship, so it is read from their pinned source files.

Those files are parsed, and never run.
"""

import ast
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from medeval_lib.data import catalogue
from medeval_lib.errors import InputError, unknown
from medeval_lib.runs.making import OUR_PROMPTS

AUTO = "auto"  # the owner's if they can be had, and else ours
TOOLKITS = ("medevalkit", "multimedeval")  # those that ask a benchmark's questions


@dataclass(frozen=True)
class Wording:
    """`templates` has our names and placeholders. `image_mark` is where in one the images stand, if not before it."""

    title: str
    templates: Mapping[str, str]
    image_mark: str = ""


@cache
def pointers() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def checked_name(name: str, *more: str) -> str:
    choices = (*more, OUR_PROMPTS, *TOOLKITS)
    if name.strip().lower() not in choices:
        raise unknown("set of prompts", name, choices)
    return name.strip().lower()


def has(owner: str, template: str) -> bool:
    return template in pointers().get(owner, {}).get("templates", ())


def wording(name: str, templates: Collection[str]) -> Wording:
    """Those of the templates that this owner has. Raises `catalogue.Unavailable` if a file cannot be downloaded."""
    owner = pointers()[name]
    wanted = {key: pointer for key, pointer in owner["templates"].items() if key in templates}
    files = {file: catalogue.fetch(file) for file in dict.fromkeys(pointer["file"] for pointer in wanted.values())}
    trees = {file: ast.parse(path.read_bytes()) for file, path in files.items()}
    texts = {key: _template(trees[pointer["file"]], pointer) for key, pointer in wanted.items()}
    return Wording(owner["title"], texts, owner.get("image_mark", ""))


def _template(tree: ast.AST, pointer: Mapping[str, Any]) -> str:
    fills = list(pointer.get("fills", ()))
    try:
        literals = sorted(_literals(_definition(tree, pointer["function"])), key=lambda n: (n.lineno, n.col_offset))
        return "".join(
            piece if isinstance(piece, str) else _text(literals[piece], fills) for piece in pointer["pieces"]
        )
    except LookupError:
        raise InputError(
            f"{pointer['file']} has no such prompt in {pointer['function']}. Correct its entry in owners_prompts.toml."
        ) from None


def _definition(node: Any, dotted_name: str) -> Any:
    for name in dotted_name.split("."):
        node = {child.name: child for child in node.body if isinstance(child, ast.ClassDef | ast.FunctionDef)}[name]
    return node


def _literals(function: ast.FunctionDef) -> Iterator[ast.expr]:
    """The strings in its body, without the docstring. An f-string is one, whatever it holds."""
    waiting: list[ast.AST] = list(function.body[1:] if ast.get_docstring(function) else function.body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            yield node
        else:
            waiting += ast.iter_child_nodes(node)


def _text(literal: ast.expr, fills: list[str]) -> str:
    parts = literal.values if isinstance(literal, ast.JoinedStr) else [literal]
    return "".join(str(part.value) if isinstance(part, ast.Constant) else fills.pop(0) for part in parts)
