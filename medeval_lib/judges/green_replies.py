"""Read the counts in a reply to GREEN's prompt: as a careful person would, or as the released scorer does."""

import re
from dataclasses import dataclass

LETTERS = "abcdef"

_SIGNIFICANT, _MATCHED = "Clinically Significant Errors", "Matched Findings"
_TITLES = f"Explanation|{_SIGNIFICANT}|Clinically (?:In|Non-?)significant Errors|{_MATCHED}"
_HEADING = re.compile(rf"(?im)\[({_TITLES})\] ?:?|^[# ]{{0,8}}({_TITLES}) ?(?::|$)")
_ERROR_LINE = re.compile(r"(?i)[-•\s]{0,8}(?:\(?([a-f1-6])\)|([a-f])\.)\s*(?:[^:\n]{0,200}:)?\s*(.*)")
_NEXT_ON_THE_LINE = re.compile(r"(?i)(?<=\s)(?=\(?[a-f1-6]\)[^:\n]{0,200}:)")
_HEADING_OR_COUNT = re.compile(r"^\W{0,4}\[|:\s*(?:\d{1,3}(?:\.(?!\d)|\s*$)|$)")
_COUNT = re.compile(r"(?i)(\d{1,3})(?:\.(?!\d)|\s*$|\s*[;(]|\s[-–]|\s(?:errors?|findings?)\b)|(?:none|n/a)(?:\.|\s*$)")
_NOTHING = re.compile(
    r"(?i)(?:none|n/a|0|(?:there (?:are|were) )?no (?:\w+ ){0,2}(?:errors?|findings?|matches)(?: \w+){0,2})?\.?"
)


@dataclass(frozen=True)
class GreenCounts:
    errors: tuple[int, ...]  # the clinically significant ones, by category
    matched: int

    @property
    def score(self) -> float:
        return self.matched / (self.matched + sum(self.errors)) if self.matched else 0.0


def careful(reply: str) -> GreenCounts | None:
    """None unless the reply has both blocks that count, once each, and every count in them can be read."""
    _, *pieces = _HEADING.split(re.sub("[*`]", "", reply))
    blocks: dict[str, list[str]] = {}
    for bracketed, bare, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        title = (bracketed or bare).lower()
        if title == "explanation":  # what went before was an echo of the prompt, or a draft
            blocks.clear()
        blocks.setdefault(title, []).append(text.strip())
    significant, matched = (blocks.get(title.lower(), []) for title in (_SIGNIFICANT, _MATCHED))
    if len(significant) != 1 or len(matched) != 1:
        return None
    errors, number = _errors(significant[0]), _matched(matched[0])
    return None if errors is None or number is None else GreenCounts(errors, number)


def _count(text: str) -> int | None:
    found = _COUNT.match(text)
    return int(found[1] or 0) if found else None


def _errors(block: str) -> tuple[int, ...] | None:
    """A category that is not listed has no error. A line without a letter may only describe the one above."""
    if _NOTHING.fullmatch(block):
        return (0,) * len(LETTERS)
    if not _ERROR_LINE.match(block):
        return None
    counts: dict[int, int] = {}
    for text in _NEXT_ON_THE_LINE.sub("\n", block).split("\n"):
        line = _ERROR_LINE.match(text)
        if line is None:
            if _HEADING_OR_COUNT.search(text):
                return None
            continue
        mark = (line[1] or line[2]).lower()
        category = int(mark) - 1 if mark.isdigit() else LETTERS.index(mark)
        number = _count(line[3])
        if number is None or category in counts:
            return None
        counts[category] = number
    return tuple(counts.get(category, 0) for category in range(len(LETTERS)))


def _matched(block: str) -> int | None:
    if not block or re.search(r"\n *\d+[.)] |^1\. .*\s2\. ", block):  # in a numbered list, the first number is no count
        return None
    return 0 if _NOTHING.fullmatch(block) else _count(block.split("\n")[0])


def as_released(reply: str) -> GreenCounts:
    """Whatever it cannot find counts as 0, so a reply without its errors scores 1, and one that was cut off 0."""
    for mark in ("<|assistant|>", "[Explanation]:"):
        reply = reply.rpartition(mark)[2]
    reply = reply.replace("</s>", "").replace("<unk>", "")
    block = _released_block(reply, _SIGNIFICANT)
    marks = LETTERS if re.search(r"\([a-f]\) ", block) else "123456"
    counts = dict.fromkeys(marks, 0)
    for mark, line in sorted(re.findall(rf"\(([{marks}])\) (.*)", block)):
        if number := re.search(r": (\d{1,9})\.", line):
            counts[mark] = int(number[1])
    matched = re.match(r"(\d{1,9})\.", _released_block(reply, _MATCHED))
    return GreenCounts(tuple(counts.values()), int(matched[1]) if matched else 0)


def _released_block(reply: str, title: str) -> str:
    """From the first text after its heading to the next blank line."""
    text = reply.partition(f"[{title}]:")[2].lstrip()
    return "" if text.startswith("No") else re.split(r"\n[^\S\n]*\n", text, maxsplit=1)[0]
