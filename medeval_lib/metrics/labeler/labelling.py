"""A report to its 14 CheXpert-style labels, with the sentence and rule behind each."""

import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

OBSERVATIONS: tuple[str, ...] = (
    "No Finding",
    "Enlarged Cardiomediastinum",
    "Cardiomegaly",
    "Lung Lesion",
    "Lung Opacity",
    "Edema",
    "Consolidation",
    "Pneumonia",
    "Atelectasis",
    "Pneumothorax",
    "Pleural Effusion",
    "Pleural Other",
    "Fracture",
    "Support Devices",
)


@dataclass(frozen=True)
class Mention:
    observation: str
    label: int
    phrase: str
    rule: str
    sentence: str


@dataclass(frozen=True)
class Labelled:
    labels: tuple[int | None, ...]
    mentions: tuple[Mention, ...]


@cache
def _phrases() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("findings.toml").read_text(encoding="utf-8"))


def rules_version() -> str:
    return "0-" + hashlib.sha256(repr(_phrases()).encode()).hexdigest()[:8]


def label_report(text: str) -> Labelled:
    mentions = []
    for sentence in re.split(r"(?<=\.)\s+", text):
        denial = re.search(r"(?i)\b(?:no|without)\b", sentence)
        hedge = re.search(r"(?i)\b(?:may|possible|likely)\b", sentence)
        for observation, pattern in _phrases().items():
            for found in re.finditer(pattern, sentence, re.IGNORECASE):
                label, rule = (-1, "possible") if hedge and hedge.start() < found.start() else (1, "stated")
                if denial and denial.start() < found.start():
                    label, rule = 0, "no"
                mentions.append(Mention(observation, label, found[0], rule, sentence))
    said = {(mention.observation, mention.label) for mention in mentions}
    labels = [next((label for label in (1, -1, 0) if (name, label) in said), None) for name in OBSERVATIONS]
    normal = any(map(str.isalpha, text)) and not any(labels[:-1])
    return Labelled((1 if normal else None, *labels[1:]), tuple(mentions))
