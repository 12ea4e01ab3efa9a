"""Find the answer in a reply, past reasoning, tags, stop tokens, cues and Markdown."""

import re
import unicodedata

from medeval_lib.metrics.tokens import fold

_STOP = re.compile(
    r"<[|｜](?:end|im_end|eot_id|endoftext|end_of_text|end▁of▁sentence|return)[|｜]>|</s>|<eos>|<end_of_turn>"
)
_SPECIAL = re.compile(r"<[|｜][^<>|｜\n]{1,40}[|｜]>|</?s>|<(?:eos|bos|pad|start_of_turn|end_of_turn)>")
_THINK_OPEN = re.compile(r"<(?:think|thinking|reasoning|thought)>|<unused94>", re.IGNORECASE)
_THINK_CLOSE = re.compile(r"</(?:think|thinking|reasoning|thought)>|<unused95>", re.IGNORECASE)
_ANSWER_OPEN = re.compile(r"<answer>|<\|begin_of_box\|>", re.IGNORECASE)
_ANSWER_CLOSE = re.compile(r"</answer>?|<\|end_of_box\|>", re.IGNORECASE)
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\s*\{([^{}]*)\}")
# The asterisk of T2* belongs to the word.
_MARKUP = re.compile(r"\*{2,}|(?<![Tt]2)\*|`|__|(?<!\w)_|_(?!\w)|\$|\\[()\[\]]|^[ \t]*(?:#+|>|-)[ \t]+", re.MULTILINE)
_LABEL = r"answer|(?:correct|best|final) (?:option|choice)|đáp án|câu trả lời|trả lời|الإجابة|الاجابة|الجواب"
_CUE = re.compile(
    rf"""(?:\b(?:{_LABEL})(?:\ (?:đúng|الصحيحة|الصحيح|النهائية|to\ (?:the|this|your)\ question))?|答案|回答)[ \t]*
    (?:(?P<verb>(?:is|would\ be|should\ be|là|هي|هو)\b|是(?![的否。.]|\s*$)|为)[ \t]*:?|:|(?<=final\ answer)$)""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_NOT_AN_ANSWER = re.compile(r"\s*(?:not (?!seen|visible)|based|supported|derived|correct\b|because)", re.IGNORECASE)
_HEDGE_BEFORE_CUE = re.compile(r"\b(?:if|whether|unless|not|cannot|\w+n't|incorrect|wrong)\b[^.,;:\n]*$", re.IGNORECASE)
_ADVERBS = re.compile(
    r"^\s*(?:(?:clearly|most likely|likely|probably|therefore|thus|definitely)\b[ ,:]*)+", re.IGNORECASE
)
_EXPLANATION = re.compile(r"\b(?:explanation|reasoning|rationale|reason|justification)\s*:", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3})[.。!](?:\s|$)")

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_KEY_PART = re.compile(r"(?:(?<![\w)])-)?\d*\.?\d+|[^\W\d_]+|[+<>≤≥*]|(?<=\w)-(?![\w-])(?! \w)")


def visible(reply: str) -> str:
    """The reply as its reader would see it: the tagged answer, or whatever follows the reasoning."""
    if "<" not in reply:
        return reply
    reply = next((part for part in _STOP.split(reply) if part.strip()), "")
    *thoughts, text = _THINK_CLOSE.split(reply)
    if thoughts and not text.strip():
        # Nothing follows: the answer is tagged inside, or the closing tag is a stray one.
        text = thoughts[-1]
    *before, answer = _ANSWER_OPEN.split(text)
    text = answer if before else _THINK_OPEN.split(text)[0]
    return _SPECIAL.sub(" ", _ANSWER_CLOSE.split(text)[0]).strip()


def stated(reply: str) -> str:
    """The part of a reply that gives its answer, as plain text."""
    text = visible(reply)
    text = _LATEX_TEXT.sub(r"\1", boxed(text) or text)
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text)).strip()
    for cue in reversed(list(_CUE.finditer(text))[-20:]):
        rest = text[cue.end() :]
        before = text[max(0, cue.start() - 80) : cue.start()]
        if cue["verb"] and (_NOT_AN_ANSWER.match(rest) or _HEDGE_BEFORE_CUE.search(before)):
            continue
        text = _ADVERBS.sub("", rest).strip().split("\n")[0]
        break
    answer, *_ = _EXPLANATION.split(text)
    return (answer.strip() or text).strip()


def boxed(text: str) -> str | None:
    r"""The content of the last `\boxed{...}`, if it is closed."""
    _, found, rest = text.rpartition("\\boxed{")
    depth = 1
    for brace in re.finditer("[{}]", rest if found else ""):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return rest[: brace.start()]
    return None


def open_answer(reply: str) -> str:
    """The stated answer, without an explanation that follows it in a paragraph of its own."""
    text = stated(reply)
    first = text.split("\n\n")[0].strip()
    return first if len(first.split()) <= 6 and not first.endswith(":") else text


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text.strip().split("\n")[0], maxsplit=1)[0]


def answer_key(text: str) -> str:
    """One spelling for answers that differ only in case, spacing, punctuation, articles or numerals.

    Signs and decimal points stay, and so do the A of `vitamin A` and the word `none`.
    """
    parts = [_DIGITS.get(part, part) for part in _KEY_PART.findall(fold(text))]
    if len(parts) > 1 and re.match(r"\W*an? (?!and |or )", fold(text)):
        parts = parts[1:]
    key = " ".join(part for part in parts if part != "the")
    return re.sub(r"(?<!\d) | (?![\d.])", "", key)
