"""Markdown pipe tables, and the Markdown marks that people also type into CSV cells."""

import html
import re

from medeval_lib.papers.tables.sheet import Box, Line, Sheet

_RULE = re.compile(r"[\s|:+]*-[\s|:+-]*")


def is_markdown(text: str) -> bool:
    return any("|" in line and _RULE.fullmatch(line) for line in text.splitlines())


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
        if _RULE.fullmatch(line) and not ruled:
            ruled = True
        else:
            cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
            sheets[-1].lines.append(Line(list(map(box, cells)), number))
    return sheets


def box(cell: str) -> Box:
    cell = cell.strip()
    bold = re.search(r"^\*\*.+\*\*|^__.+__|<(?:b|strong)>|\\(?:textbf|mathbf)\{", cell)
    underline = re.search(r"<(?:u|ins)>|\\underline\{", cell)
    text = re.sub(r"<sup>[^<]*</sup>(?<!-1</sup>)|\\(?:textbf|mathbf|underline)(?=\{)", "", cell.replace("\\pm", "±"))
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", re.sub(r"<br\s*/?>", " ", text))
    text = re.sub(r"\\(\W|_)|</?[a-z]+(?: [^<>]*)?>|\*\*|__|[`${}]", lambda found: found[1] or "", text)
    text = re.sub(r"^([*_])(.+)\1$", r"\2", text.strip())
    return Box(" ".join(html.unescape(text).split()), "bold" if bold else "underline" if underline else "")
