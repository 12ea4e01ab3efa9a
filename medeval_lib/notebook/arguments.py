"""The types of the notebooks' parameters."""

import re
from collections.abc import Mapping, MutableMapping
from typing import Any

from medeval_lib.basics.parameters import as_kind, name_values
from medeval_lib.errors import InputError, unknown
from medeval_lib.judges.judge import Judge
from medeval_lib.llm.model import PAID_CAP, Model
from medeval_lib.llm.owners_prompts import AUTO

KINDS: dict[str, type] = {
    **dict.fromkeys(("runs", "cells", "data", "train", "cider_frequencies"), str),
    **dict.fromkeys(("encoding", "judge", "base_url", "stored_judge"), str),
    **dict.fromkeys(("model", "model_url", "row", "benchmarks", "sources", "prompts", "reasoning_effort"), str),
    **dict.fromkeys(("max_calls", "examples", "resamples", "seed", "sample", "max_tokens", "concurrency"), int),
    **dict.fromkeys(("allow_mimic_upload", "allow_large_download", "quote_mimic", "clinical", "bertscore"), bool),
    **dict.fromkeys(("weights", "judge_settings"), dict),
    "temperature": float,
}
# What `judge_settings` may hold.
_CALLING: dict[str, type] = {
    **dict.fromkeys(("max_tokens", "concurrency", "retries"), int),
    **dict.fromkeys(("temperature", "timeout"), float),
    "reasoning_effort": str,
}


def check_parameters(variables: MutableMapping[str, Any], **more: type) -> None:
    """Give each parameter in `globals()` its type, or refuse it, so that make, papermill and JupyterLab agree.

    `more` gives the types of a notebook's further parameters. A `dict` is read from `NAME=VALUE; NAME=VALUE`.
    """
    for name, kind in (KINDS | more).items():
        if name not in variables:
            continue
        value = variables[name]
        if name == "temperature" and value in (None, ""):  # the paper's own
            variables[name] = None
        elif kind is not dict:
            variables[name] = as_kind(name, value, kind)
        elif not isinstance(value, Mapping):
            variables[name] = dict(pairs(as_kind(name, value, str)))


def pairs(text: str) -> list[tuple[str, str]]:
    """`BLEU-4=0.175, CIDEr=0.694` as names and values. Spaces alone may part them too."""
    return name_values([re.sub(r"(=\s*[\d.,%]*\d%?)\s+(?=[^\W\d])", r"\1;", text)], "Write NAME=VALUE, NAME=VALUE")


def paths(text: str) -> list[str]:
    """Paths that semicolons part."""
    return [path.strip() for path in text.split(";") if path.strip()]


def judge_named(
    name: str,
    base_url: str = "",
    max_calls: int = PAID_CAP,
    *,
    allow_mimic_upload: bool = False,
    wording: str = AUTO,
    **settings: Any,
) -> Judge | None:
    """A notebook's judge, or none if it has no name. `settings` are further arguments of `me.Model`."""
    if not name:
        return None
    if str(name).lower() in ("on", "off", "auto", "1", "0", "true", "false"):
        raise InputError(
            f"`judge` takes a model's name, not {name!r}. To trust a file's own flags, set `stored_judge`."
        )
    if strange := sorted(settings.keys() - _CALLING.keys()):
        raise unknown("setting of the judge", strange[0], _CALLING)
    given = {key: as_kind(key, value, _CALLING[key]) for key, value in settings.items() if value}
    model = Model(name, base_url=base_url or None, max_calls=max_calls, allow_mimic_upload=allow_mimic_upload, **given)
    return Judge(model, wording=wording)
