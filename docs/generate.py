"""Write the tables of protocols and metrics in metrics.md from the code. `make docs` runs this."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from medeval_lib.metrics.metric import Metric
from medeval_lib.protocols.by_name import PROTOCOLS
from medeval_lib.protocols.default import DEFAULT
from medeval_lib.protocols.protocol import Protocol
from medeval_lib.scoring.registry import METRICS

PAGE = Path(__file__).with_name("metrics.md")

# A name that these lack is printed as the code has it.
FAMILIES = {
    "bleu": "BLEU",
    "rouge-n": "ROUGE-N",
    "rouge-l": "ROUGE-L",
    "rouge-lsum": "ROUGE-Lsum",
    "cider": "CIDEr",
    "meteor": "METEOR",
    "tokens": "word F1",
    "labels": "clinical F1",
    "bertscore": "BERTScore",
    "radgraph": "RadGraph",
    "semb": "Semb",
    "ratescore": "RaTEScore",
    "radcliq": "RadCliQ",
    "judged-accuracy": "judged accuracy",
    "paired-marks": "relative score",
    "aspects": "judged aspects",
    "lesions": "lesion F1",
    "green": "GREEN",
    "tools": "tool use",
}
PREPARATIONS = {
    "as-stored": "unchanged",
    "no-reasoning": "without reasoning",
    "lower": "lower case",
    "trimmed": "unchanged",
    "trimmed+lower": "lower case",
    "as-stored-whole": "unchanged",
    "jieba": "jieba's words",
    "ptb": "PTB tokens",
    "r2gen": "references cleaned",
    "lower-spaced-stops": "lower case, full stops spaced",
    "single-spaces": "single spaces",
    "headings": "with headings",
    "medevalkit": "lower case, with headings",
    "medevalkit-ptb": "PTB tokens, no empty reports",
    "medevalkit-rate": "with headings, no empty reports",
    "medevalkit-green": "with headings, no empty reports",
    "multimedeval": "cleaned if VQA",
    "multimedeval-vqa": "cleaned",
    "vti": "cleaned",
    "vti-cut": "cleaned and cut",
    "surgvidlm": "with reasoning",
    "surgvidlm+lower-no-punctuation": "lower case, no punctuation",
}
# The families whose variants another page explains.
EXPLAINED_IN = {
    **dict.fromkeys(("labels", "bertscore", "radgraph", "semb", "ratescore", "radcliq"), "clinical.md#definitions"),
    **dict.fromkeys(("judged-accuracy", "paired-marks", "aspects", "lesions"), "models.md#judges"),
    "green": "models.md#green",
    **dict.fromkeys(("tools", "grounding"), "video.md"),
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    lines += [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join(lines) + "\n"


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def recipes(protocol: Protocol) -> str:
    """The variant of each family, with those that prepare text alike together."""
    if protocol is DEFAULT:
        return "the first variant of each family above"
    by_text = defaultdict(list)
    for family, recipe in protocol.recipes.items():
        text = PREPARATIONS.get(recipe.preparation.name, recipe.preparation.name)
        by_text[text].append(f"{FAMILIES.get(family, family)} `{recipe.variant}`")
    return "<br>".join(f"*{text}:* {', '.join(variants)}" for text, variants in by_text.items())


def protocols() -> str:
    rows = ([f"`{name}`", protocol.summary, recipes(protocol)] for name, protocol in PROTOCOLS.items())
    return table(["Protocol", "Convention", "*Text:* metric and variant"], rows)


def names_and_ranges(family: list[Metric]) -> str:
    by_range = defaultdict(list)
    for metric in family:
        low, high = metric.native_range
        by_range[f"{low:g} to {high:g}"].append(metric.name)
    return "<br>".join(f"{code(names)} ({limits})" for limits, names in by_range.items())


def explained(metric: Metric) -> str:
    needs = [metric.needs] if metric.needs else []
    if metric.languages != "any":
        needs.append(metric.languages)
    line = f"`{metric.variant}`: {metric.summary}"
    return f"{line} (needs {' and '.join(needs)})" if needs else line


def variants(name: str, family: list[Metric]) -> str:
    """The default variant comes first."""
    ordered = sorted(family, key=lambda metric: metric.variant != DEFAULT.recipes[name].variant)
    if name in EXPLAINED_IN:
        others = " and others" if len({metric.variant for metric in family}) > 1 else ""
        return f"[`{ordered[0].variant}`{others}]({EXPLAINED_IN[name]})"
    return "<br>".join(dict.fromkeys(map(explained, ordered)))


def metrics() -> str:
    families = defaultdict(list)
    for by_variant in METRICS.values():
        for metric in by_variant.values():
            families[metric.family].append(metric)
    rows = (
        [FAMILIES.get(name, name), names_and_ranges(family), variants(name, family)]
        for name, family in families.items()
    )
    return table(["Family", "Metrics (native range)", "Variants, the default first"], rows)


def generated(page: str) -> str:
    makers = {"protocols": protocols, "metrics": metrics}
    pattern = r"(?s)(<!-- (\w+): written by `make docs` -->\n).*?(<!-- end -->)"
    return re.sub(pattern, lambda found: f"{found[1]}\n{makers[found[2]]()}\n{found[3]}", page)


if __name__ == "__main__":
    PAGE.write_text(generated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
