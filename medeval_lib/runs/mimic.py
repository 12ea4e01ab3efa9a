"""Recognise MIMIC data, whose terms of use limit where it may be sent. In doubt, the answer is yes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from medeval_lib.runs.run import Run

# MIMIC-CXR's DICOM ids and its folders of patients and studies, and MIMIC-III's marks of de-identification.
_SIGNS = re.compile(
    r"(?i)mimic[-_ ]?(?:cxr|iii|iv)|[\da-f]{8}(?:-[\da-f]{8}){4}|\bp1\d{7}[/\\]+s5\d{7}|\[\*\*.{0,60}?\*\*\]"
)
_STUDY = re.compile(r"s5\d{7}|1\d{7}[_/-]s?5\d{7}")
_BLANKED = re.compile(r"(?<!_)___(?!_)")  # MIMIC-CXR's mark; an exam question's gap can look the same
_QUESTIONS = ("question", "prompt", "choices", "options")


def in_records(records: Sequence[Mapping[str, Any]], files: Iterable[str]) -> bool:
    if any("mimic" in file.lower() for file in files):
        return True
    for record in records:
        for name, value in record.items():
            text = str(value)
            is_study = _STUDY.fullmatch(text) or (name.lower().endswith("id") and re.fullmatch(r"5\d{7}", text))
            if is_study or _SIGNS.search(text) or (name not in _QUESTIONS and _BLANKED.search(text)):
                return True
    return False


def refusal(host: str) -> str:
    return (
        f"This looks like MIMIC data, and {host} is not this machine. If your data use agreement covers that host, or "
        "this is not MIMIC, add --allow-mimic-upload."
    )


def in_run(run: Run) -> bool:
    records = [
        {"id": run.ids[i], "reference": run.references[i], **{name: values[i] for name, values in run.tags.items()}}
        for i in range(0, len(run), max(1, len(run) // 2000))
    ]
    return in_records(records, (path for path, _ in run.reading.files))
