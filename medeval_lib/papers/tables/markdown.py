"""Markdown pipe tables, and the Markdown marks that people also type into CSV cells."""

import html
import re

from medeval_lib.papers.tables.latex import SYMBOLS
from medeval_lib.papers.tables.sheet import Box, Line, Sheet, mark_of

_RULE = re.compile(r"[\s|:+]*-[\s|:+-]*")


def read_markdown(text: str) -> list[Sheet]:
    sheets: list[Sheet] = []
    title, inside, ruled = "", False, False
    for number, line in enumerate(text.splitlines(), 1):
        if "|" not in line:
            if inside and not ruled:
                sheets.pop()  # prose that happens to hold a bar
            title = box(line.lstrip("# ")).text or ("" if inside else title)
            inside = False
            continue
        if not inside:
            sheets.append(Sheet(title))
            inside, ruled = True, False
        if _RULE.fullmatch(line) and (not ruled or "--" in line):
            ruled = True
        else:
            cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
            sheets[-1].lines.append(Line(list(map(box, cells)), number))
    return sheets[:-1] if inside and not ruled else sheets


def box(cell: str) -> Box:
    cell = cell.strip()
    mark = mark_of(
        cell,
        r"(?i)(?:^|[\s>=])\*\*|^__|<(?:b|strong)[\s>]|\\(?:textbf|mathbf|bf)\b|font-weight: ?(?:bold|[6-9]00)",
        r"(?i)<(?:u|ins)[\s>]|\\underline\{|text-decoration: ?underline",
    )
    text = re.sub(r"<sup>[^<+↑↓−-]*</sup>", "", re.sub(r"\\([A-Za-z]+)(?![\w-])", _symbol, cell))
    text = re.sub(r"!\[[^\[\]]*\]\([^()]*\)", "", re.sub(r"(?i)<br\s*/?>", " ", text))
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
    text = re.sub(r"(?<=\d)(?:<sub>(?=\d)|_\{(?=\d))", "±", text).replace("_{", "")
    text = re.sub(r"(?i)\\(\W|_)|</?[a-z]+(?:\s[^<>]*)?>|\*\*|__|[`${}]", lambda found: found[1] or "", text)
    text = re.sub(r"^([*_])(.+)\1$", r"\2", text.strip())
    return Box(" ".join(html.unescape(text).split()), mark)


def _symbol(command: re.Match[str]) -> str:
    return SYMBOLS.get(command[1], "")
