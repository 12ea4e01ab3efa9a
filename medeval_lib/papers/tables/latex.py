"""LaTeX tabulars: booktabs, multicolumn, multirow, bold and underline."""

import re
from collections.abc import Callable, Iterator

from medeval_lib.papers.tables.sheet import MAX_SPAN, Box, Line, Sheet, mark_of

_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{(tabular\*?|tabularx|tabulary|longtable|NiceTabular|tblr)\}")
_RULE = re.compile(r"\\(?:midrule|hline|hdashline|Xhline|specialrule)\b")
# \best and \second count even where their definitions stayed behind in the preamble.
_BOLD = r"\\(?:textbf|bf|bfseries|mathbf|boldsymbol|bm|boldmath|pmb|best|first)(?![A-Za-z])"
_UNDERLINE = r"\\(?:underline|uline|ul|second|secondbest)(?![A-Za-z])"
# Commands that print nothing themselves. Any other is taken for a macro from a preamble that is not in the file.
_STYLE = re.compile(
    r"(?:text|math)[a-z]*|[a-z]+(?:series|shape|family|size|rule|line|strut|box)|end[a-z]+|q?quad|[hv]fill|centering"
    r"|ragged[a-z]+|tiny|small|large|Large|emph|em|bf|it|rm|sc|sf|tt|bm|pmb|ul|bold[a-z]+|xspace|left|right|num|relax"
)
# Commands whose first arguments are not text, and how many of them.
_SKIPPED = {
    **dict.fromkeys(["cite", "citep", "citet", "citeyear", "ref", "label", "footnote", "tnote", "phantom"], 1),
    **dict.fromkeys(["rowcolor", "cellcolor", "color", "textcolor", "colorbox", "arrayrulecolor", "Xhline"], 1),
    **dict.fromkeys(["cmidrule", "cline", "cdashline", "hhline", "noalign", "vspace", "hspace", "caption"], 1),
    **dict.fromkeys(["rotatebox", "scalebox", "raisebox", "parbox", "textsuperscript", "href", "hphantom"], 1),
    **dict.fromkeys(["includegraphics", "footnotetext", "fontseries", "vphantom"], 1),
    **{"multirow": 2, "multicolumn": 2, "rule": 2, "fontsize": 2, "resizebox": 2, "specialrule": 3},
    **dict.fromkeys(["toprule", "midrule", "bottomrule", "addlinespace", "makecell", "shortstack", "thead"], 0),
}
SYMBOLS = {
    **{"pm": "±", "uparrow": "↑", "downarrow": "↓", "Delta": "Δ", "triangle": "Δ", "times": "×", "dagger": "†"},
    **{"dag": "†", "ddagger": "‡", "ast": "*", "checkmark": "✓", "cmark": "✓", "xmark": "✗", "textless": "<"},
    **{"textgreater": ">", "textbar": "|", "approx": "≈", "geq": "≥", "ge": "≥", "textendash": "–"},
    **{"textpm": "±", "textuparrow": "↑", "textdownarrow": "↓", "textminus": "-", "textemdash": "—", "sim": "~"},
}
_MAX_EXPANSIONS = 20_000


def read_latex(source: str) -> list[Sheet]:
    text = re.sub(r"(\\.)|%.*", lambda found: found[1] or "", source)
    macros = _macros(text)
    sheets = []
    depth = start = last_end = 0
    for found in _ENVIRONMENT.finditer(text):
        depth += 1 if found[1] == "begin" else -1
        if found[1] == "begin" and depth == 1:
            _, start = _arguments(text, found.end(), 2 if found[2] in ("tabular*", "tabularx", "tabulary") else 1)
        elif found[1] == "end" and depth == 0:
            lines = _lines(text[start : found.start()], text.count("\n", 0, start) + 1, macros)
            sheets.append(Sheet(_caption(text, last_end, start, found.end()), list(lines)))
            last_end = found.end()
    return sheets


def _caption(text: str, earliest: int, start: int, end: int) -> str:
    """The caption in the same float, above or below the tabular."""
    opening, closing = max(text.rfind("\\begin{table", 0, start), earliest), text.find("\\end{table", end)
    found = re.compile(r"\\caption\b").search(text, opening, closing if closing > 0 else start)
    return _plain(_arguments(text, found.end(), 1)[0][0]) if found else ""


def _arguments(text: str, position: int, number: int) -> tuple[list[str], int]:
    """The next brace groups and where they end, passing over [options] and booktabs' (trimming)."""
    options = re.compile(r"(?:\s*(?:\[[^\[\]]*\]|\([lr]{1,2}[^()]*\)))*")
    arguments = []
    for _ in range(max(number, 1)):
        position = found.end() if (found := options.match(text, position)) else position
        if not number:
            break
        opening = re.compile(r"\s*(\S?)").match(text, position)
        position, argument = (opening.end(), opening[1]) if opening else (position, "")
        if argument == "{":
            depth, argument, begin = 1, text[position:], position
            position = len(text)
            for brace in re.compile(r"\\.|[{}]").finditer(text, begin):
                depth += {"{": 1, "}": -1}.get(brace[0], 0)
                if not depth:
                    argument, position = text[begin : brace.start()], brace.end()
                    break
        arguments.append(argument)
    return arguments, position


def _macros(text: str) -> dict[str, tuple[int, str]]:
    """Authors often define \\best{} and the like."""
    found = re.finditer(r"\\(?:re)?newcommand\*?\s*\{?\\([A-Za-z]+)\}?\s*(?:\[(\d)\])?", text)
    macros = {match[1]: (int(match[2] or 0), _arguments(text, match.end(), 1)[0][0]) for match in found}
    for match in re.finditer(r"\\def\s*\\([A-Za-z]+)((?:#\d)*)(?=\s*\{)", text):
        macros[match[1]] = len(match[2]) // 2, _arguments(text, match.end(), 1)[0][0]
    return {name: macro for name, macro in macros.items() if name not in SYMBOLS}


def _replace(text: str, arity: dict[str, int], replacement: Callable[[str, list[str]], str]) -> str:
    command = re.compile(r"\\([A-Za-z]+)\*?|\\.")
    position = 0
    for _ in range(_MAX_EXPANSIONS):  # a macro may call itself
        found = command.search(text, position)
        if found is None or len(text) > 1_000_000:
            break
        position = found.end()
        if found[1] in arity:
            arguments, end = _arguments(text, found.end(), arity[found[1]])
            text, position = text[: found.start()] + replacement(found[1], arguments) + text[end:], found.start()
    return text


def _split(text: str, separator: str) -> Iterator[tuple[int, str]]:
    """Cut at a separator that is outside braces and inner environments."""
    depth = start = 0
    for found in re.finditer(r"\\(?:begin|end|tabularnewline)\b|\\.|[{}&]", text):
        token = "\\\\" if found[0] == "\\tabularnewline" else found[0]
        depth += {"{": 1, "}": -1, "\\begin": 1, "\\end": -1}.get(token, 0)
        if token == separator and depth <= 0:
            yield start, text[start : found.start()]
            start = found.end()
    yield start, text[start:]


def _lines(body: str, first_line: int, macros: dict[str, tuple[int, str]]) -> Iterator[Line]:
    def expand(name: str, arguments: list[str]) -> str:
        return re.sub(r"#([1-9])", lambda found: "".join(arguments[int(found[1]) - 1 :][:1]), macros[name][1])

    # A longtable repeats its header, and has footers, for later pages.
    body = re.sub(r"(?s)\\endfirsthead.*\\end(?:head|foot|lastfoot)\b", lambda found: "\n" * found[0].count("\n"), body)
    block = 0
    for start, row in _split(body, "\\\\"):
        number = first_line + body.count("\n", 0, start + max(row.find("&"), 0))
        row = re.sub(r"^\*?\[-?[\d.]+\s*[a-z]{2}\]", "", row)
        row = _replace(row, {name: arity for name, (arity, _) in macros.items()}, expand)
        block += bool(_RULE.search(row))
        boxes = []
        for _, cell in _split(row, "&"):
            mark = mark_of(_replace(cell, _SKIPPED, lambda *_: ""), _BOLD, _UNDERLINE)
            span = re.search(r"\\multicolumn\s*\{\s*(\d{1,4})", cell)
            boxes += [Box(_plain(cell), mark)] + [Box(continued=True)] * (
                min(int(span[1]), MAX_SPAN) - 1 if span else 0
            )
        yield Line(boxes, number, block)


def _plain(cell: str) -> str:
    cell = re.sub(r"\\begin\{tabular\}", r"\\parbox", cell).replace("\\end{tabular}", "")
    cell = _replace(cell, _SKIPPED, lambda *_: "").replace("\\textsubscript", "_")
    cell = re.sub(r"\\ding\s*\{(\d+)\}", lambda found: "✓" if found[1] in ("51", "52") else "✗", cell)
    # A raised footnote number must not join the digits beside it.
    cell = re.sub(r"(?<=\d)([$}]*)\^(?:\d|\{[\d,a-z]+\})", r"\1", cell)
    # Small digits after a number, lowered or inside a macro such as \std, are its spread.
    cell = re.sub(r"(\d\.\d+[$} ]*)(?:[_{]*\\[A-Za-z]+(?<!pm)(?<!arrow)[ {]+|_\{)(?=\d*\.\d)", r"\1±", cell)

    numeric = re.fullmatch(r"(?:\\[A-Za-z]+|[\W\d_])*", cell) and re.search(r"\d\.\d", cell)

    def token(found: re.Match[str]) -> str:
        if found[1]:
            # An undefined macro with no argument, such as \ours, stands for a name.
            named = not (_STYLE.fullmatch(found[1]) or re.match(r"\s*(?:\{[^}]|\[|\d*\.\d)", cell[found.end() :]))
            return SYMBOLS.get(found[1], found[1] if named and not numeric else "")
        return found[2] if found[2] and found[2] in "%&_#$" else " " if found[0] in ("~", "\\\\", "\\ ") else ""

    return " ".join(re.sub(r"\\([A-Za-z]+)|\\(.)|[{}$^_~]", token, cell).replace("--", "–").split())
