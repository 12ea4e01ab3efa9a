"""A protocol is a named convention: how text is prepared, and which variant each metric's name means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from medeval_lib.basics.arrays import Floats
from medeval_lib.errors import InputError
from medeval_lib.metrics.metric import Metric, Preparation
from medeval_lib.metrics.preparations import AS_STORED
from medeval_lib.metrics.tokens import Tokeniser
from medeval_lib.runs.run import Run

# The families that a labeler or a trained model reads the text for, each with its default variant.
MODELLED = {
    "labels": "micro-14",
    "bertscore": "auto",
    "radgraph": "partial",
    "semb": "chexbert",
    "ratescore": "long",
    "radcliq": "cxr-report-metric",
}
# The families that may ask a judge.
JUDGED = {
    "judged-accuracy": "default",
    "paired-marks": "reference-first",
    "aspects": "surgvidlm",
    "lesions": "both-spellings",
    "green": "strict",
}


@dataclass(frozen=True)
class Recipe:
    """How a protocol computes one family of metrics. With no tokeniser, the variant uses its own.

    `leeway` is for a tool whose result is random: from the items' values, how far it may lie from ours.
    """

    variant: str
    preparation: Preparation = AS_STORED
    tokeniser: Tokeniser | None = None
    leeway: Callable[[Floats], float] | None = None


@dataclass(frozen=True)
class Protocol:
    """A family with no recipe here is computed as `default` computes it."""

    name: str
    summary: str
    recipes: Mapping[str, Recipe]
    metrics: tuple[Metric, ...] = ()  # the metrics and variants that only this toolkit has
    more_for_answers: tuple[str, ...] = ()  # metrics for long texts that it also gives for short answers
    reads_translated_types: bool = True  # BiMed-MBench's question types, where the label is in Arabic
    lacks: Callable[[Run], str] = lambda run: ""  # what it would have to download for a run, as a remedy
    is_fixed: bool = False  # its tool has one formula, so `check` tries no other variant on its tokens

    def __post_init__(self) -> None:
        if "accuracy" in self.recipes and self.recipes["accuracy"].preparation is not AS_STORED:
            raise InputError(
                f"The protocol {self.name} gives accuracy a preparation, but answers are marked as stored. "
                "Clean them in the function that marks them."
            )


def rouge_score_recipes(tokeniser: Tokeniser) -> dict[str, Recipe]:
    """rouge-score's ROUGE-1, -2, -L and -Lsum on text as stored."""
    variants = {"rouge-n": "google", "rouge-l": "google", "rouge-lsum": "lines"}
    return {family: Recipe(variant, tokeniser=tokeniser) for family, variant in variants.items()}


def coco_recipes(preparation: Preparation) -> dict[str, Recipe]:
    """pycocoevalcap's BLEU, ROUGE-L, CIDEr-D and METEOR, after a preparation."""
    variants = {"bleu": "coco", "rouge-l": "coco", "cider": "d", "meteor": "java"}
    return {family: Recipe(variant, preparation) for family, variant in variants.items()}
