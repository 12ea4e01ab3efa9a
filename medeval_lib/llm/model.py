"""One description of a model at an endpoint, a transformers model or a function."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path

from medeval_lib.basics.network import is_this_machine
from medeval_lib.basics.parameters import as_flag
from medeval_lib.errors import InputError
from medeval_lib.llm import endpoint, in_process

PAID_CAP = 5000
HF = "hf:"

_IMAGE_TOKENS = 765  # OpenAI's charge for a square image in high detail


@dataclass(frozen=True)
class Model:
    """`source` is a model's name at an OpenAI-compatible endpoint, `hf:NAME`, or a function from messages to text.

    `max_calls` caps the calls that the log does not answer; by default that is 5,000 if they leave this machine.
    `max_tokens` is the longest reply; by default it suits the task. `reasoning_effort` goes to a server as it is.
    `key_variable` names the environment variable that holds the server's key.
    MIMIC data leaves this machine only with `allow_mimic_upload`.
    """

    source: str | in_process.Function
    _: KW_ONLY
    base_url: str | None = None
    concurrency: int | None = None
    timeout: float = 120
    retries: int = 4
    max_calls: int | None = None
    max_tokens: int | None = None
    temperature: float = 0
    log: str | PathLike[str] | None = None
    allow_mimic_upload: bool = False
    reasoning_effort: str | None = None
    key_variable: str = endpoint.KEY_VARIABLE

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow_mimic_upload", as_flag("allow_mimic_upload", self.allow_mimic_upload))
        if not (callable(self.source) or (isinstance(self.source, str) and self.source.removeprefix(HF).strip())):
            raise InputError("A model is its name at an endpoint, `hf:NAME`, or a function.")
        if (self.base_url or self.reasoning_effort) and not self.is_served:
            raise InputError(f"{self.name} runs in this process, so it takes no base URL or reasoning effort.")
        positive = [number for number in (self.timeout, self.concurrency, self.max_tokens) if number is not None]
        if min(positive) <= 0 or min(self.retries, self.max_calls or 0, self.temperature) < 0:
            raise InputError("The time-out, concurrency and token limit must be above 0, and the rest not below.")
        if self.is_served:
            endpoint.checked_url(self.base_url)

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else getattr(self.source, "__name__", "function")

    @property
    def log_path(self) -> Path | None:
        return Path(self.log).expanduser() if self.log else None

    @property
    def is_served(self) -> bool:
        return isinstance(self.source, str) and not self.source.startswith(HF)


def url_of(model: Model) -> str:
    """Empty for a model that runs in this process."""
    return endpoint.checked_url(model.base_url) if model.is_served else ""


def is_paid(model: Model) -> bool:
    return model.is_served and not is_this_machine(url_of(model))


def cap_of(model: Model) -> int | None:
    return PAID_CAP if model.max_calls is None and is_paid(model) else model.max_calls


def short_name(model: str) -> str:
    """Fit for a file or folder."""
    return re.sub(r"[^\w.-]+", "-", model.removeprefix(HF).rstrip("/").rpartition("/")[2]).strip(".-") or "model"


def as_model(model: "Model | str | in_process.Function") -> Model:
    return model if isinstance(model, Model) else Model(model)


def tokens_in(texts: Sequence[str], images: int = 0) -> int:
    """A rough count: four bytes of UTF-8 to a token."""
    return sum(len(text.encode(errors="replace")) for text in texts) // 4 + images * _IMAGE_TOKENS
