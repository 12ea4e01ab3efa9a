"""All metrics by name and variant, and the request that a name makes under a protocol."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from medeval_lib.basics.text import name_key
from medeval_lib.errors import unknown
from medeval_lib.metrics import imported
from medeval_lib.metrics.answers import accuracy, repeats, token_scores
from medeval_lib.metrics.metric import STORED, Metric
from medeval_lib.metrics.overlap import bleu, cider, meteor, rouge, rouge_lsum
from medeval_lib.metrics.video import grounding, tool_use
from medeval_lib.protocols.by_name import PROTOCOLS
from medeval_lib.protocols.default import DEFAULT
from medeval_lib.protocols.protocol import JUDGED, MODELLED, Protocol, Recipe
from medeval_lib.runs.label_files import OF_PREDICTIONS, OF_REFERENCES

if TYPE_CHECKING:
    import pandas as pd

_IN_THE_CORE = [
    *bleu.METRICS,
    *rouge.METRICS,
    *rouge_lsum.METRICS,
    *cider.METRICS,
    *meteor.METRICS,
    *accuracy.METRICS,
    *repeats.METRICS,
    *token_scores.METRICS,
    *tool_use.METRICS,
    *grounding.METRICS,
    *(metric for protocol in PROTOCOLS.values() for metric in protocol.metrics),
]
GREEN_ERRORS = [
    f"green-{kind}" for kind in ("false", "missed", "location", "severity", "comparison-added", "comparison-missed")
]
# The families that live in a side room: the module, and the metrics in it.
SIDE_ROOMS = {
    "labels": (
        "labeler.chexpert",
        [f"{tool}-{measure}" for tool in ("chexpert", "chexbert") for measure in ("precision", "recall", "f1")],
    ),
    "bertscore": ("learned.bertscore", ["bertscore"]),
    "radgraph": ("learned.radgraph", ["radgraph-f1"]),
    "semb": ("learned.chexbert", ["semb"]),
    "ratescore": ("learned.ratescore", ["ratescore"]),
    "radcliq": ("learned.radcliq", ["radcliq-v0", "radcliq-v1", "radcliq-inverse"]),
    "judged-accuracy": ("judges.open_answers", ["accuracy-judged"]),
    "paired-marks": ("judges.paired", ["relative-score", "judge-mark"]),
    "aspects": ("judges.aspects", ["judge-ci", "judge-do", "judge-cu", "judge-tu"]),
    "lesions": ("judges.lesions", ["f1-t", "f1-tp", "f1-tf", "f1-tpf"]),
    "green": ("judges.green", ["green", *GREEN_ERRORS]),
}
_FAMILIES = {metric.name: metric.family for metric in _IN_THE_CORE} | {
    name: family for family, (_, names) in SIDE_ROOMS.items() for name in names
}
RADCLIQ_INVERSE = "radcliq-inverse"


@cache
def _variants(name: str) -> dict[str, Metric]:
    family, metrics = _FAMILIES[name], _IN_THE_CORE
    if family in SIDE_ROOMS:
        metrics = [*import_module(f"medeval_lib.{SIDE_ROOMS[family][0]}").METRICS, *metrics]
    return {metric.variant: metric for metric in metrics if metric.name == name}


class _MetricsByName(Mapping[str, Mapping[str, Metric]]):
    """Each metric's variants. A side room is imported only when one of its metrics is looked up."""

    def __getitem__(self, name: str) -> Mapping[str, Metric]:
        return _variants(name)

    def __contains__(self, name: object) -> bool:
        return name in _FAMILIES

    def __iter__(self) -> Iterator[str]:
        return iter(_FAMILIES)

    def __len__(self) -> int:
        return len(_FAMILIES)


METRICS = _MetricsByName()

_VARIANT_ALIASES = {"nltk": "nltk-corpus", "sentence": "nltk-sentence"} | {
    f"{average}{rule}": f"{average}-14{rule}"
    for average in ("micro", "macro", "per-report")
    for rule in ("", "-certain")
}


@dataclass(frozen=True)
class Request:
    """A metric as some protocol computes it. `protocol` names the one whose recipe this is."""

    metric: Metric
    recipe: Recipe
    protocol: str


def resolve(name: str, protocol: Protocol, attached: Collection[str] = ()) -> Request:
    """Turn `name` or `name:variant` into a request. `ROUGE_L`, `Bleu4` and the like are understood.

    `attached` names a run's imported scores. They take a model's place, unless a variant is named.
    """
    spelt, _, variant = name.strip().lower().partition(":")
    bare = next((known for known in (*METRICS, *attached) if name_key(known) == name_key(spelt)), None)
    given = "radcliq-v1" if bare == RADCLIQ_INVERSE else bare
    if variant == imported.VARIANT or (not variant and given in attached and needs_a_model(given or "")):
        return Request(_imported(bare or spelt), Recipe(imported.VARIANT), protocol.name)
    if bare is None or bare not in METRICS:
        raise unknown("metric", spelt, [*METRICS, *(name for name in attached_scores(attached) if name not in METRICS)])
    variants = METRICS[bare]
    family = family_of(bare)
    owner = protocol if family in protocol.recipes else DEFAULT
    recipe = owner.recipes[family]
    if not variant or (variant == STORED and family in JUDGED):  # stored marks are read whenever there is no judge
        variant = recipe.variant
    metric = variants.get(variant) or variants.get(_VARIANT_ALIASES.get(variant, ""))
    if metric is None:
        raise unknown(f"variant of {bare}", variant, variants)
    return Request(metric, recipe, owner.name)


def _imported(name: str) -> Metric:
    if name == RADCLIQ_INVERSE:  # it is worked out from the imported radcliq-v1
        from medeval_lib.learned.radcliq import IMPORTED_INVERSE

        return IMPORTED_INVERSE
    ours = next(iter(METRICS.get(name, {}).values()), None)
    return imported.metric(name, ours)


def family_of(name: str) -> str:
    return _FAMILIES.get(name, imported.VARIANT)


def needs_a_model(name: str) -> bool:
    """True of a labeler's and a judge's metrics too, and of those that can only be imported."""
    return family_of(name) in (*MODELLED, *JUDGED, imported.VARIANT)


def attached_scores(attached: Collection[str]) -> list[str]:
    return [name for name in attached if name not in (OF_PREDICTIONS, OF_REFERENCES)]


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
        for variants in METRICS.values()
        for metric in variants.values()
    ]


def list_metrics() -> "pd.DataFrame":
    """Every metric and variant, with its native range, what it needs, and the protocols that use it."""
    import pandas as pd

    return pd.DataFrame(describe())
