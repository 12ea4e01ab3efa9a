"""Reword a remedy for a notebook's reader. This is spelling only: nothing is decided by it."""

import re
from collections.abc import Mapping

# In a remedy about scores, the flags for calling a model are the judge's.
_PARAMETERS = {
    "judge": "judge=",
    "encoding": "encoding=",
    "base-url": "base_url=",
    "max-calls": "max_calls=",
    "prompts": "prompts=",
    "allow-mimic-upload": "allow_mimic_upload=True",
    "allow-large-download": "allow_large_download=True",
    "max-tokens": 'judge_settings="max_tokens=N"',
    "reasoning-effort": 'judge_settings="reasoning_effort=LEVEL"',
    "concurrency": 'judge_settings="concurrency=N"',
}
_FLAG = re.compile(r"--([a-z-]+)(?![\w-])( (?=[A-Z]+\b|ours\b))?")
_WEIGHTS_FLAG = re.compile(r"--weights ([\w-]+=[\w./-]*\w)")
_MAKE_VARIABLE = re.compile(r"\b(RUNS|CELLS|JUDGE|CLINICAL|QUOTE_MIMIC|CLAIMS|MODEL|DATASET|AGAINST|N)=(1\b)?")


def as_parameters(hint: str, spellings: Mapping[str, str] | None = None) -> str:
    """A remedy that names a flag or a make variable, in the spelling that works both in a cell and with make."""
    parameters = {**_PARAMETERS, **(spellings or {})}

    def for_flag(found: re.Match[str]) -> str:
        if found[1] not in parameters:
            return found[0]
        parameter = parameters[found[1]]
        return parameter if parameter.endswith("=") else parameter + (found[2] or "")

    def for_variable(found: re.Match[str]) -> str:
        return found[1].lower() + ("=True" if found[2] else "=")

    hint = _MAKE_VARIABLE.sub(for_variable, _FLAG.sub(for_flag, hint))
    return _WEIGHTS_FLAG.sub(r'weights="\1"', hint)
