"""How `medeval predict` made a run, from the prediction.json beside its results."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medeval_lib.basics.text import name_key

FORMAT_VERSION = 1
RESULTS, SETTINGS = "results.json", "prediction.json"
# Values of `prompts` that name no toolkit.
OUR_PROMPTS, USERS_PROMPT, NO_PROMPT = "ours", "yours", "none"


@dataclass(frozen=True)
class WholeList:
    """The whole list that a run's items were taken from, or one part of it."""

    n: int
    fingerprint: str


@dataclass(frozen=True)
class Making:
    """`parts` holds the list's parts, by a column's name and value. `row` is the printed row that the run is for."""

    benchmark: str
    model: str
    prompts: str
    temperature: float | None  # None if the model used its own
    limit: int | None
    sample: int | None
    seed: int
    skipped_share: float
    whole: WholeList | None  # not known of the earliest runs
    parts: Mapping[str, Mapping[str, WholeList]]
    row: str

    @property
    def settings(self) -> dict[str, str]:
        """For a score's signature."""
        settings = {} if self.prompts in (OUR_PROMPTS, USERS_PROMPT, NO_PROMPT) else {"prompts": self.prompts}
        if self.sample:
            settings["sample"] = f"{self.sample}-seed-{self.seed}"
        return settings


def fingerprint_of(texts: Iterable[str]) -> str:
    """A hash of texts in any order, case and punctuation."""
    return hashlib.sha256("\n".join(sorted(map(name_key, texts))).encode(errors="replace")).hexdigest()[:16]


def making_of(path: Path, ids: Sequence[str]) -> Making | None:
    """None if the file is not one of ours, or no longer holds the items that were written to it."""
    folder = path if path.is_dir() else path.parent
    if path.name != RESULTS and not path.is_dir():
        return None
    try:
        saved = json.loads((folder / SETTINGS).read_bytes())
        if saved["format_version"] != FORMAT_VERSION or saved["n"] != len(ids):
            return None
        return _making(saved) if saved.get("ids") in (None, fingerprint_of(ids)) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _making(saved: Mapping[str, Any]) -> Making:
    skipped = sum(saved["skipped"].values())
    return Making(
        benchmark=saved["benchmark"],
        model=saved["model"],
        prompts=saved.get("prompts", OUR_PROMPTS),
        temperature=None if saved.get("own_temperature") else saved["temperature"],
        limit=saved["limit"],
        sample=saved.get("sample"),
        seed=saved.get("seed", 0),
        skipped_share=skipped / (skipped + saved["n"]),
        whole=WholeList(**saved["list"]) if "list" in saved else None,
        parts={
            column: {value: WholeList(**part) for value, part in by_value.items()}
            for column, by_value in saved.get("list_parts", {}).items()
        },
        row=saved.get("row", ""),
    )
