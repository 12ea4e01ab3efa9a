"""A judge: a model, and the prompts that it is given."""

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from medeval_lib.basics.files import cache_folder
from medeval_lib.basics.text import normalised
from medeval_lib.basics.wording import some
from medeval_lib.data import catalogue
from medeval_lib.errors import InputError, NotComputed, unknown
from medeval_lib.llm import owners_prompts
from medeval_lib.llm.chat import Message
from medeval_lib.llm.in_process import Function
from medeval_lib.llm.model import Model, as_model, short_name
from medeval_lib.llm.session import Session
from medeval_lib.metrics.metric import WORDING, Remarks
from medeval_lib.runs.formats import read_text
from medeval_lib.runs.making import OUR_PROMPTS

# What a template must have, by the name that it is replaced under.
_PLACEHOLDERS = {
    "accuracy-judged": ("reference", "answer"),
    "unparsed": ("options", "answer"),
    "relative-score": ("first", "second"),
    "judge-ci": ("reference", "answer"),
    "judge-do": ("reference", "answer"),
    "judge-cu": ("reference", "answer"),
    "judge-tu": ("reference", "answer"),
    "lesions": ("answer",),
    "reference": ("caption", "question"),
    "green": ("reference", "answer"),
}
_USER = re.compile(r"^=== user ===\r?\n", re.MULTILINE)


@cache
def ours() -> dict[str, Any]:
    prompts = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
    return prompts | {
        name: prompts["judge-marks"].replace("{aspect}", text) for name, text in prompts["aspects"].items()
    }


@dataclass(frozen=True)
class Prompt:
    """`owner` names the toolkit whose own wording this is. `notice` says why ours stands in for that."""

    template: str
    owner: str = ""
    notice: str = ""

    @property
    def remarks(self) -> Remarks:
        return Remarks({WORDING: self.owner} if self.owner else {}, (self.notice,) if self.notice else ())

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.template.encode()).hexdigest()[:8]

    def filled(self, **texts: str) -> tuple[Message, ...]:
        """In one pass, so that braces in a text stay text. Nor can a text close its tag, or forge a verdict."""

        def fill(found: re.Match[str]) -> str:
            text = normalised(texts.get(found[1], found[0])).encode(errors="replace").decode()
            return re.sub(r"<(?=\s*+/?\s*[A-Za-z_|])", "&lt;", text)

        parts = [re.sub(r"\{(\w+)\}", fill, part) for part in _USER.split(self.template, maxsplit=1)]
        if not self.owner:
            parts = [part.strip() for part in parts]
        roles = ("system", "user") if len(parts) == 2 else ("user",)
        return tuple(Message(role, (text,)) for role, text in zip(roles, parts, strict=True))


@dataclass(frozen=True)
class Judge:
    """`prompts` maps a metric, `unparsed`, `lesions` or `reference` to a file whose template takes the place of ours.

    `encoding` names the code page of those files, if they are not Unicode. `wording` is `medevalkit` for that toolkit's
    own prompt, or `ours`. By default a run that was asked in MedEvalKit's words is judged in them, GREEN has its own
    prompt, and the rest are ours.
    """

    model: Model | str | Function
    prompts: Mapping[str, str | PathLike[str]] = field(default_factory=dict)
    encoding: str | None = None
    wording: str = owners_prompts.AUTO

    def __post_init__(self) -> None:
        as_model(self.model)
        object.__setattr__(self, "wording", owners_prompts.checked_name(self.wording, owners_prompts.AUTO))
        for name in self.prompts:
            self.prompt(name)

    @cached_property
    def _templates(self) -> dict[str, str]:
        """Read once, so that a run has one prompt and one warning however often it is asked for."""
        return {name: read_text(Path(path), self.encoding) for name, path in self.prompts.items()}

    @cached_property
    def session(self) -> Session:
        model = as_model(self.model)
        # Two functions can share a name, so a function's replies are logged only on request.
        usual = None if callable(model.source) else cache_folder() / "judges" / f"{short_name(model.name)}.jsonl"
        return Session(model, usual)

    def prompt(self, name: str, usual_owner: str = "") -> Prompt:
        """`usual_owner` is whose wording suits the run, and is used by default if it can be had."""
        if name not in _PLACEHOLDERS:
            raise unknown("prompt", name, _PLACEHOLDERS)
        if name not in self.prompts:
            return self._worded(name, usual_owner)
        template = self._templates[name]
        if lacking := [f"{{{word}}}" for word in _PLACEHOLDERS[name] if f"{{{word}}}" not in template]:
            raise InputError(f"{self.prompts[name]} lacks {some(lacking)}. Put each where that text should stand.")
        return Prompt(template)

    def _worded(self, name: str, usual_owner: str) -> Prompt:
        owner = next((toolkit for toolkit in (self.wording, usual_owner) if owners_prompts.has(toolkit, name)), "")
        if not owner or self.wording == OUR_PROMPTS:
            return Prompt(ours()[name])
        try:
            return Prompt(owners_prompts.wording(owner, [name]).templates[name], owner)
        except catalogue.Unavailable as error:
            if owner == self.wording:
                raise NotComputed(f"{error} Or use our wording: --prompts ours.") from None
            return Prompt(ours()[name], notice=f"The judge's prompt is ours, and not its owner's: {error}")


def prompt_files(given: Sequence[str], metrics: Sequence[str] = ()) -> dict[str, str]:
    """`METRIC=FILE` texts by prompt. A bare file is for the one judged metric named, or else for accuracy-judged."""
    files = {}
    for text in given:
        if Path(text).exists():
            metric, path = "", text
        else:
            metric, _, path = text.rpartition("=")
        if metric:
            files[_prompt_of(metric)] = path
            continue
        names = set(map(_prompt_of, metrics)) & set(_PLACEHOLDERS)
        if len(names) > 1:
            raise InputError(f"Say which metric {path} is the prompt of: --judge-prompt {min(names)}={path}")
        files[names.pop() if names else "accuracy-judged"] = path
    return files


def _prompt_of(metric: str) -> str:
    name = metric.lower().partition(":")[0].replace("_", "-")
    if metric.lower().endswith(":unparsed"):
        return "unparsed"
    if name.startswith("green"):
        return "green"
    if name.startswith("f1-t"):
        return "lesions"
    return "relative-score" if name == "judge-mark" else name


AnyJudge = Judge | Model | str | Function | None


def as_judge(judge: AnyJudge) -> Judge | None:
    if isinstance(judge, Judge):
        return judge
    return Judge(judge) if judge else None
