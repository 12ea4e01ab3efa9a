"""Prompt templates, which are kept as data, and how they are filled."""

import hashlib
import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from medeval_lib.basics.wording import some
from medeval_lib.llm import owners_prompts
from medeval_lib.runs.making import NO_PROMPT, OUR_PROMPTS, USERS_PROMPT

_BARE = "chat"  # the template that adds nothing to a question


@dataclass(frozen=True)
class Phrasing:
    """The templates of one run. `name` says whose they are, and `theirs` holds the keys of those from a toolkit."""

    name: str
    texts: dict[str, str]
    theirs: Collection[str] = ()
    image_mark: str = ""
    warnings: tuple[str, ...] = ()


def phrasing(keys: Collection[str], toolkit: str, replacement: str | None) -> Phrasing:
    """A user's `replacement` stands for every template."""
    ours = {key: template(key) for key in keys}
    if replacement is not None:
        warnings = tuple(
            f"The prompt has no {{{part}}}, so the model will not see the {part}."
            for part in ("question", "options")
            if f"{{{part}}}" not in replacement and any(f"{{{part}}}" in text for text in ours.values())
        )
        return Phrasing(USERS_PROMPT, dict.fromkeys(keys, replacement), warnings=warnings)
    if set(keys) == {_BARE}:
        return Phrasing(NO_PROMPT, ours)
    if toolkit == OUR_PROMPTS:
        return Phrasing(OUR_PROMPTS, ours)
    theirs = owners_prompts.wording(toolkit, keys)
    texts = ours | dict(theirs.templates)
    lacking = sorted(set(keys) - {_BARE, *theirs.templates})
    if not lacking:
        return Phrasing(toolkit, texts, theirs.templates, theirs.image_mark)
    name = f"{toolkit}+{OUR_PROMPTS}" if theirs.templates else OUR_PROMPTS
    warning = f"{theirs.title} has no prompt of the kind {some(lacking)}, so ours is used there."
    return Phrasing(name, texts, theirs.templates, theirs.image_mark, (warning,))


def template_keys() -> list[str]:
    return list(_templates())


@cache
def _templates() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def template(name: str) -> str:
    return _templates()[name]


def fill(text: str, **values: str) -> str:
    """One pass, so braces inside a value stay text. Unknown placeholders are left alone."""
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(sorted(set(texts))).encode(errors="replace")).hexdigest()[:8]
