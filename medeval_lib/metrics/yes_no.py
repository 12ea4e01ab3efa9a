"""Read yes or no in English, Chinese, Arabic and Vietnamese."""

import re

from medeval_lib.metrics.replies import first_sentence
from medeval_lib.metrics.tokens import words


def _phrases(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(words(phrase)) for phrase in text.split(","))


_YES = _phrases(
    "yes, yeah, yep, true, 是, 是的, 对, 对的, 有, 有的, 包含, 存在, 可以, 能, 会, نعم, أجل, بلى, يوجد, "
    "có, vâng, đúng, đúng vậy, đúng rồi"
)
_NO = _phrases(
    "no, nope, false, 不, 否, 不是, 不是的, 不对, 没有, 无, 不包含, 不存在, 不可以, 不能, 不会, لا, كلا, لا يوجد, "
    "không, không có, không phải, không đúng, sai"
)
# Chinese also answers by repeating the question's adjective, with or without 不.
_ECHOES = ("正常", "健康", "异常")
_CLAUSE_END = re.compile(r"[.,;:!?\n()\[\]/。，；：！？、،؛؟—–]| - ")
_NEW_CLAUSE = frozenset(words("it there the this that these they i he she we its because"))

_DENIALS = sorted(
    _phrases("no, there is no, there are no, 没有, 无, 未见, 不存在, 不包含, لا يوجد, لا توجد, không có, không thấy"),
    key=len,
    reverse=True,
)
_AFFIRMATIONS = _phrases("there is, there are")
_FILLER = frozenset(words("a an any the of evidence sign signs obvious visible apparent definite clear 发现明显"))
_LINKS = frozenset(words("in on at within is are was seen present noted identified detected"))
_IMAGE = frozenset(words("this provided image picture scan chest x ray radiograph ct mri"))
_NOT_A_FINDING = frozenset(words("idea way doubt comment answer image images information one opinion response 法"))
_TWISTS = frozenset(words("not no without absent absence free lack missing out excluded but however although if"))


def as_polarity(text: str, question: str = "") -> bool | None:
    """True or False if the whole text is a word for yes or no."""
    phrase = tuple(words(text))
    if phrase in _YES or phrase in _NO:
        return phrase in _YES
    joined = "".join(phrase)
    echo = joined.removeprefix("不")
    if echo in _ECHOES and echo in question and f"不{echo}" not in question and "还是" not in question:
        return joined == echo
    return None


def read_yes_no(answer: str, question: str) -> bool | None:
    """What a stated answer says, or None if it says neither or both."""
    clauses = [clause for clause in _CLAUSE_END.split(answer) if clause.strip()]
    said = {as_polarity(clause, question) for clause in clauses} - {None}
    opening = words(clauses[0]) if clauses else []
    if {"yes", "no"} <= set(opening) <= {"yes", "no", "or", "and"} or opening[:3] == ["yes", "or", "no"]:
        return None
    if opening[:1] in (["yes"], ["نعم"], ["vâng"]) or opening[:2] == ["是", "的"]:
        said.add(True)
    elif opening[:1] == ["no"] and not _NEW_CLAUSE.isdisjoint(opening[1:2]):
        said.add(False)
    if said:
        return said.pop() if len(said) == 1 else None
    return _restated(first_sentence(answer), question)


def _restated(sentence: str, question: str) -> bool | None:
    """`There is no effusion` answers `Is there an effusion?`, but says nothing about `Is the lung normal?`."""
    said, asked = words(sentence), _stems(words(question))
    start = said.index("there") if "there" in said else 0
    denial = next((phrase for phrase in _DENIALS if tuple(said[start : start + len(phrase)]) == phrase), None)
    if denial is None and (not question or tuple(said[start : start + 2]) not in _AFFIRMATIONS):
        return None
    rest = said[start + (len(denial) if denial else 2) :]
    if not _TWISTS.isdisjoint([*said[:start], *rest, *words(question)]) or {"whether", "that"} & {*said[:start]}:
        return None
    finding = [word for word in rest if word not in _FILLER | _LINKS]
    if not finding or finding[0] in _NOT_A_FINDING:
        return None
    if not question:
        return False if start == 0 else None
    # Every detail must come from the question: the right side is no answer about the left.
    idle = _stems([*_FILLER, *_LINKS, *_IMAGE])
    if not _stems(rest) - idle <= asked:
        return None
    if denial:
        return False
    return True if asked <= _stems(said) | idle else None


def _stems(found: list[str]) -> set[str]:
    return {word.removesuffix("s") for word in found}
