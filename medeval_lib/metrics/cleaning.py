"""Take out of a reply what the model did not say to its reader: wrappers, an echoed prompt, tokens and reasoning."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from medeval_lib.basics.wording import count
from medeval_lib.metrics.tokens import LONG_TEXT


class Debris(Enum):
    REPR = "A Python wrapper, such as b'...' or [{{'generated_text': ...}}], was taken off {}."
    ESCAPES = "A written-out \\n was read as a line break in {}."
    ECHO = "An echoed prompt or chat template was left out of {}."
    TAGS = "Reasoning, answer tags or special tokens were left out of {}."


_REPR = re.compile(r"""\s*+(?:b['"]|[\[(]\s*b?['"]|[\[\s]*+\{\s*['"](?:generated_text|role|input_text)['"])""")
_ESCAPE = re.compile(r"(?:\\r)?\\n(?!(?:u|eq?|abla|ot|otin|ewline|leq|geq|mid)\b)")  # those are LaTeX's
_JSON_KEY = re.compile(r'\{(?:\s|\\n){0,40}\\?"')  # JSON needs its escapes

_TOKEN_TURN = (
    r"<\|im_start\|>\s*(?:{0})|<\|start_header_id\|>(?:{0})<\|end_header_id\|>|<start_of_turn>\s*(?:{0})"
    r"|<[|｜](?:{0})[|｜]>:?"
)
# Decoding may have dropped the tokens, and left the role's name on a line of its own.
_NAMED_TURN = r"(?:#{{2,3}} ?)?\b(?:{0}) ?:|(?m:^(?:{0})\n)"
_USER = "system|user|human"
_SURE_ASSISTANT = _TOKEN_TURN.format("assistant|model|bot") + r"|\[/INST\]|(?<=[.?!] )(?-i:ASSISTANT):"
_SURE_TURN = re.compile(_SURE_ASSISTANT, re.IGNORECASE)
_ANY_TURN = re.compile(
    rf"{_SURE_ASSISTANT}|{_NAMED_TURN.format('assistant')}|### Response:|(?m:^model\n)|assistant\n\n", re.IGNORECASE
)
_USER_TURN = re.compile(rf"{_TOKEN_TURN.format(_USER)}|{_NAMED_TURN.format(_USER)}|\[INST\]", re.IGNORECASE)
_PROMPT_START = re.compile(
    rf"\s*(?:(?:<s>|<bos>|<[|｜]begin[^<>]{{1,20}}>)\s*)*(?:{_USER_TURN.pattern}|<image>|<img>|### Instruction"
    r"|A chat between|Below is an instruction|You are an? )",
    re.IGNORECASE,
)
_MAY_HAVE_TURNS = ("ssistant", "SSISTANT", "[/INST]", "model\n", "### Response", "<|")
_LEAST_ECHO = 12  # characters; a shorter question could be the start of a real answer

_STOP = re.compile(
    r"<[|｜](?:end|im_end|eot_id|endoftext|end_of_text|end▁of▁sentence|return)[|｜]>|</s>|<eos>|<end_of_turn>"
)
_SPECIAL = re.compile(
    r"<(?:[|｜][^<>|｜\n]{1,40}[|｜]|/?s|(?i:eos|bos|sos|pad|start|end)|image|start_of_turn|end_of_turn|extra_id_\d+)>"
    r"|\[(?:CLS|SEP|PAD|BOS|EOS)\]"
)
_THINK_OPEN = re.compile(r"<(?:think|thinking|reasoning|thought)>|<unused94>", re.IGNORECASE)
_THINK_CLOSE = re.compile(r"</(?:think|thinking|reasoning|thought)>|<unused95>", re.IGNORECASE)
_ANSWER_OPEN = re.compile(r"<answer>|<\|begin_of_box\|>", re.IGNORECASE)
_ANSWER_CLOSE = re.compile(r"</answer\b>?|<\|end_of_box\|>", re.IGNORECASE)

# `None` and `N/A` can be answers.
_FAILURE = re.compile(
    r"\s*+(?:(?:nan|NaN|null|<NA>|ERROR|\[ERROR\]|FAILED)\s*$|\[?(?:ERROR|Error|error)\]?(?: code)? ?:|\[ERROR\b|ERROR "
    r"|Error (?:during|while|processing|generating|occurred)\b|An error occurred|Traceback \(most recent call"
    r"|[\w.]++(?:(?<=\wError)|(?<=Exception)) ?[:(]|\[?API[ _](?i:error)|CUDA (?:out of memory|error)"
    r"|Request timed out"
    r"|Failed to (?:obtain|get|generate) (?:an? )?(?:answer|response))"
)


@dataclass(frozen=True)
class Cleaned:
    texts: tuple[str, ...]
    removed: Counter[Debris]  # in how many texts

    def warnings(self, noun: str = "prediction") -> tuple[str, ...]:
        return tuple(kind.value.format(count(self.removed[kind], noun)) for kind in Debris if self.removed[kind])


def clean_all(replies: Sequence[str], questions: Iterable[str] | None = None) -> Cleaned:
    """A failed prediction becomes empty."""
    removed: Counter[Debris] = Counter()
    pairs = zip(replies, questions or [""] * len(replies), strict=True)
    texts = ["" if is_failure(reply) else _cleaned(reply, question, removed) for reply, question in pairs]
    return Cleaned(tuple(texts), removed)


def clean(text: str) -> str:
    return _cleaned(text, "", Counter())


def is_failure(reply: str) -> bool:
    """Whether this is what a script wrote when it got no reply: `nan`, or an error message."""
    return _FAILURE.match(reply) is not None


def _cleaned(text: str, question: str, removed: Counter[Debris]) -> str:
    if _REPR.match(text) and (inner := _unwrapped(text)) is not None:
        text = inner
        removed[Debris.REPR] += 1
    if "\\n" in text and not _JSON_KEY.search(text) and _ESCAPE.search(text):
        text = _ESCAPE.sub("\n", text)
        removed[Debris.ESCAPES] += 1
    if (turn := _own_turn(text, question.strip())) is not None:
        text = turn
        removed[Debris.ECHO] += 1
    shown = visible(text)
    if shown is not text and shown != text.strip():
        removed[Debris.TAGS] += 1
    return shown


def _unwrapped(text: str) -> str | None:
    """The one text inside Python's printed form of bytes, a list, or the output of transformers' pipeline."""
    if len(text) > LONG_TEXT:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes
            value = ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    while True:
        match value:
            case str():
                return value
            case bytes():
                return value.decode(errors="replace")
            case [inner] | {"generated_text": inner} | {"role": "assistant", "content": inner}:
                value = inner
            case [*_, {"role": "assistant", "content": inner}] | {"type": "text", "text": inner}:
                value = inner
            case _:
                return None


def _own_turn(text: str, question: str) -> str | None:
    """What follows an echoed prompt, if there is one. After a chat template, that is the last assistant turn."""
    repeats_question = len(question) >= _LEAST_ECHO and text.lstrip().startswith(question)
    if any(map(text.__contains__, _MAY_HAVE_TURNS)):
        opens_as_a_prompt = repeats_question or _PROMPT_START.match(text) or _ANY_TURN.match(text.lstrip())
        if turns := list((_ANY_TURN if opens_as_a_prompt else _SURE_TURN).finditer(text)):
            before = text[: turns[0].start()]
            # A model that runs on past its answer invents further turns, which are not the reply.
            if opens_as_a_prompt or not (_USER_TURN.search(before) or _STOP.search(before)):
                last = turns[-1] if before.strip() else turns[0]
                return _USER_TURN.split(text[last.end() :], maxsplit=1)[0].strip()
    if repeats_question:
        return text.lstrip()[len(question) :].strip() or None
    return None


def holds_reasoning(reply: str) -> bool:
    return "<" in reply and bool(_THINK_OPEN.search(reply) or _THINK_CLOSE.search(reply))


def visible(reply: str) -> str:
    """The reply as its reader would see it: the tagged answer, or whatever follows the reasoning."""
    if "<" not in reply:
        return _SPECIAL.sub(" ", reply).strip() if "[" in reply and _SPECIAL.search(reply) else reply
    reply = next((part for part in _STOP.split(reply) if part.strip()), "")
    *thoughts, text = _THINK_CLOSE.split(reply)
    if thoughts and not text.strip():
        # Nothing follows: the answer is tagged inside, or the closing tag is a stray one.
        text = thoughts[-1]
    *before, answer = _ANSWER_OPEN.split(text)
    text = answer if before else _THINK_OPEN.split(text)[0]
    return _SPECIAL.sub(" ", _ANSWER_CLOSE.split(text)[0]).strip()
