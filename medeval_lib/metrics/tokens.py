"""Tokenisers: ours, and those of the original tools."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

_ASCII_WORDS = bytes(ord(chr(c).lower()) if c < 128 and chr(c).isalnum() else 32 for c in range(256))
# Arabic vowel marks and tatweel, the soft hyphen, and zero-width and direction marks.
_INVISIBLE = re.compile("[\u064b-\u0652\u0670\u0640\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")


@dataclass(frozen=True)
class Tokeniser:
    name: str
    split: Callable[[str], list[str]]


def fold(text: str) -> str:
    """One spelling for texts that differ only in case, Unicode form or invisible marks."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).casefold())


def words(text: str) -> list[str]:
    """Folded runs of letters and digits. Chinese and Japanese have no spaces, so each character counts."""
    return _ascii_words(text) if text.isascii() else _unicode_words()(fold(text))


def _ascii_words(text: str) -> list[str]:
    return text.encode("ascii", "replace").translate(_ASCII_WORDS).decode().split()


@cache
def _unicode_words() -> Callable[[str], list[str]]:
    import regex

    unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
    return regex.compile(rf"(?V1){unspaced}|[[\p{{L}}\p{{N}}\p{{M}}]--{unspaced}]+").findall


WORDS = Tokeniser("words", words)
WHITESPACE = Tokeniser("whitespace", str.split)
# COCO's ROUGE cuts at single spaces, so a doubled space makes an empty word and a line break joins two.
SPACES = Tokeniser("spaces", lambda text: text.split(" "))
# rouge-score keeps a-z and 0-9 and nothing else.
ASCII = Tokeniser("ascii", lambda text: _ascii_words(text.lower()))
# CXR-Report-Metric cuts at spaces too, but drops the empty words.
SPACE_RUNS = Tokeniser("space-runs", lambda text: list(filter(None, text.split(" "))))
