"""All metrics by name and variant, and the choice of those that suit a run."""

import re
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Any

from medeval_lib.errors import unknown
from medeval_lib.metrics import answers, bleu, cider, meteor, rouge
from medeval_lib.metrics.metric import Metric
from medeval_lib.metrics.protocols import DEFAULT, PROTOCOLS, Protocol, Recipe
from medeval_lib.metrics.tokens import words
from medeval_lib.runs.run import Run

if TYPE_CHECKING:
    import pandas as pd

_ALL = [*bleu.METRICS, *rouge.METRICS, *cider.METRICS, *meteor.METRICS, *answers.METRICS]
METRICS = {m.name: {other.variant: other for other in _ALL if other.name == m.name} for m in _ALL}

_VARIANT_ALIASES = {"nltk": "nltk-corpus", "sentence": "nltk-sentence"}
_OVERLAP = ("bleu-1", "bleu-2", "bleu-3", "bleu-4", "rouge-1", "rouge-2", "rouge-l", "cider")
_SHORT_ANSWER_WORDS = 4


@dataclass(frozen=True)
class Request:
    """A metric as some protocol computes it. `protocol` names the one whose recipe this is."""

    metric: Metric
    recipe: Recipe
    protocol: str


def resolve(name: str, protocol: Protocol) -> Request:
    """Turn `name` or `name:variant` into a request. `ROUGE_L`, `Bleu4` and the like are understood."""
    spelt, _, variant = name.strip().lower().partition(":")
    bare = next((known for known in METRICS if _letters(known) == _letters(spelt)), None)
    if bare is None:
        raise unknown("metric", spelt, METRICS)
    variants = METRICS[bare]
    family = family_of(bare)
    owner = protocol if family in protocol.recipes else DEFAULT
    recipe = owner.recipes[family]
    variant = variant or recipe.variant
    metric = variants.get(variant) or variants.get(_VARIANT_ALIASES.get(variant, ""))
    if metric is None:
        raise unknown(f"variant of {bare}", variant, variants)
    return Request(metric, recipe, owner.name)


def family_of(name: str) -> str:
    return next(iter(METRICS[name].values())).family


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def has_short_answers(run: Run) -> bool:
    golds = run.references[:: max(1, len(run) // 1000)]
    return any(run.options) or median(len(words(texts[0])) for texts in golds) <= _SHORT_ANSWER_WORDS


def suitable(run: Run, protocol: Protocol) -> list[str]:
    """The light metrics for this kind of data. For text, those that the protocol defines."""
    if not has_short_answers(run):
        return [name for name in _OVERLAP if family_of(name) in protocol.recipes]
    stored = ["accuracy:stored"] if run.stored else []
    if all(answers.options_of(run)):
        return ["accuracy", *stored]
    return ["accuracy", "accuracy-closed", "accuracy-open", "token-f1", "token-recall", "recall-open", *stored]


def describe() -> list[dict[str, Any]]:
    return [
        {
            "metric": metric.name,
            "variant": metric.variant,
            "summary": metric.summary,
            "range": list(metric.native_range),
            "higher_is_better": metric.higher_is_better,
            "languages": metric.languages,
            "needs": metric.needs,
            "protocols": [
                name
                for name, protocol in PROTOCOLS.items()
                if metric.family in protocol.recipes and protocol.recipes[metric.family].variant == metric.variant
            ],
        }
        for metric in _ALL
    ]


def list_metrics() -> "pd.DataFrame":
    """Every metric and variant, with its native range, what it needs, and the protocols that use it."""
    import pandas as pd

    return pd.DataFrame(describe())
