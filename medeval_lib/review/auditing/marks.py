"""Bold or underline on the wrong cell. The convention is whichever one the table itself obeys."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from medeval_lib.papers.model import Cell
from medeval_lib.review.auditing import columns
from medeval_lib.review.auditing.columns import Finding, about

Scope = Callable[[Cell], Hashable]

_LOWER_IS_BETTER = re.compile(
    r"(?i)\b(?:errors?|loss|fid|mae|r?mse|wer|cer|ece|hd\d*|perplexity|ppl|time|latency|cost|rank|hallucinat\w+)\b"
)
_UNRANKED = re.compile(r"(?i)proprietary|closed.source|commercial|human|expert|oracle|upper.bound|ground.truth")


def misplaced_marks(cells: Sequence[Cell]) -> Iterator[Finding]:
    cells = columns.measured(cells)
    marked = [cell for cell in cells if cell.mark]
    if not marked:
        return
    used = ["bold", "underline"] if any(cell.mark == "bold" for cell in marked) else ["underline"]
    whole: Scope = lambda _: None  # noqa: E731
    parts: list[Scope] = [lambda cell: cell.group, lambda cell: (cell.group, cell.block)]
    scopes = [whole, *(scope for scope in parts if _ranked_apart(marked, scope, used[0]))]
    # Marks in order of rank, each with the rows that it ranks among.
    conventions = [[(mark, rank, scope) for rank, mark in enumerate(used)] for scope in scopes]
    outcomes = [list(_violations(_contenders(cells), convention)) for convention in conventions]
    # Rarer conventions must explain every mark, and more than one, or they would excuse slips.
    rare = [[("underline", 0, whole), ("bold", 1, whole)], *([("bold", 0, whole), ("underline", 0, s)] for s in parts)]
    ranked = {parts[1](cell) for cell in marked}
    unmarked_out = [cell for cell in cells if parts[1](cell) in ranked]
    trials = [(cells, convention) for convention in rare if len(used) > 1]
    trials += [(unmarked_out, conventions[0])] if len({cell.model for cell in unmarked_out}) > 2 else []
    best = min(outcomes, key=len)
    widespread = len({(found.dataset, found.metric) for found in best}) > 1
    if not widespread or all(list(_violations(*trial)) for trial in trials):
        yield from best


def _ranked_apart(marked: Sequence[Cell], scope: Scope, top: str) -> bool:
    """Whether most columns have a best mark in more than one part of the table."""
    tops = columns.by_column(cell for cell in marked if cell.mark == top).values()
    return 2 * sum(len(set(map(scope, column))) > 1 for column in tops) > len(tops)


def _contenders(cells: Sequence[Cell]) -> list[Cell]:
    """Without reference rows, such as proprietary models or human experts, if they carry no mark."""

    def reference(cell: Cell) -> str:
        return next((text for text in (cell.group, cell.model) if _UNRANKED.search(text)), "")

    ranked = {reference(cell) for cell in cells if cell.mark} | {""}
    return [cell for cell in cells if reference(cell) in ranked]


def _direction(cell: Cell) -> int:
    """1 if higher is better, -1 if lower is, and 0 if the heading does not say."""
    if cell.direction:
        return 1 if cell.direction == "↑" else -1
    if kind := columns.kind(cell):
        return 1 if kind.higher_is_better else -1
    return -1 if _LOWER_IS_BETTER.search(cell.label) else 0


def _violations(cells: Sequence[Cell], convention: Sequence[tuple[str, int, Scope]]) -> Iterator[Finding]:
    for mark, rank, scope in convention:
        for rivals in columns.grouped(cells, lambda cell, scope=scope: (cell.column, scope(cell))).values():  # type: ignore[misc]
            direction = _direction(rivals[0])
            levels = sorted({cell.value for cell in rivals}, reverse=direction >= 0)
            tied = sum(cell.value == levels[0] for cell in rivals) > 1
            fitting = levels[rank : rank + 1] + levels[:1] * tied
            for cell in (cell for cell in rivals if cell.mark == mark and cell.value not in fitting):
                right = next(other for other in rivals if other.value == (fitting or levels)[0])
                lower_fits = not direction and cell.value in levels[::-1][rank : rank + 1]
                message = (
                    f"{cell.printed} is {'bold' if mark == 'bold' else 'underlined'}, but the "
                    f"{'second best' if rank and fitting else 'best'} value is {right.printed} ({right.model}). "
                    + (
                        "It is right if lower is better here, which the heading does not say."
                        if lower_fits
                        else "The mark may mean something else, or may predate a change to the table."
                    )
                )
                yield about(cell, "mark", message, context=lower_fits)
