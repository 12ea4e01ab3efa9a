"""BERTScore, through bert-score's tokenisation, layers and baselines.

What is stored for a pair is each token's best cosine on the other side. Weighting and rescaling then need no model.
"""

import csv
import json
from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import distribution
from math import log
from pathlib import Path
from typing import Any

import numpy as np

from medeval_lib.basics.wording import count
from medeval_lib.errors import NotComputed
from medeval_lib.learned import inference, store, weights
from medeval_lib.learned.pairs import ItemScores, Pair, best, pairs_of, truncation_remarks
from medeval_lib.learned.weights import Checkpoint
from medeval_lib.metrics.language import are_english, english_only
from medeval_lib.metrics.metric import Job, Metric, Remarks

DISTILROBERTA, MULTILINGUAL = "distilroberta-base", "bert-base-multilingual-cased"

# The layer that bert-score uses, and the SHA-256 of the published model.safetensors.
_MODELS = {
    DISTILROBERTA: (5, "2b11ca9cf3d2cbb44cc1a93ad96aedc2894231ae6e33e2d2268c3d7b1ff97663"),
    "roberta-large": (17, "047c85f0b96269cd62e6f732644f067004eebd95af5b5d35965ae2528f13bf38"),
    "distilbert-base-uncased": (5, "5e3f1108e3cb34ee048634875d8482665b65ac713291a7e32396fb18f6ff0063"),
    MULTILINGUAL: (9, "876f584f15ebf14887dec17539c114bb99a032e96b9e72507a51c41e205337fc"),
}
_SIDES = ("predictions", "references")  # of a pair
_MOST_TOKENS = 512
_PAIRS_AT_ONCE = 256
_TOKENS_KEPT = 300_000  # about 1 GB of embeddings, so that a second system's references are not embedded again


@dataclass(frozen=True)
class BertVariant:
    """`idf` names the side that token weights come from, if any."""

    model: str
    rescaled: bool
    idf: str = "no"


def find(model: str, named: Mapping[str, Path], *, download: bool = True) -> tuple[Checkpoint, int]:
    """The weights and their layer. The user may name a folder, or another model that bert-score has a layer for."""
    inference.require("bertscore", "bert-score")
    path = named.get("bertscore")
    if path is None or not path.exists():
        name = path.as_posix() if path else model
        layer = _layer(name)
        otherwise = "name your copy: --weights bertscore=FOLDER"
        return weights.identify(name, weights.hub_folder(name, otherwise, download=download), published=True), layer
    file = weights.weight_file(path) if path.is_dir() else None
    if file is None:
        raise NotComputed(f"{path} holds no {weights.WEIGHT_FILES[0]}. Name the folder of a transformers model.")
    known = next((name for name, (_, digest) in _MODELS.items() if digest == weights.sha256(file)), None)
    name = known or (path.name if path.name in _MODELS else model)
    return weights.identify(name, path, published=bool(known)), min(_MODELS[name][0], _depth(path))


def _depth(folder: Path) -> int:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        return int(config.get("num_hidden_layers") or config["n_layers"])
    except (OSError, ValueError, KeyError, AttributeError):
        raise NotComputed(f"{folder} has no config.json of a BERT-like model. Name such a model's folder.") from None


def _layer(name: str) -> int:
    if name in _MODELS:
        return _MODELS[name][0]
    with inference.quietly("bert-score could not be imported."):
        from bert_score.utils import model2layers

    if name not in model2layers:
        raise NotComputed(f"{name} is neither a folder nor a model that bert-score has a layer for. Check the name.")
    return int(model2layers[name])


def _baseline(model: str, layer: int) -> float:
    file = Path(str(distribution("bert-score").locate_file(f"bert_score/rescale_baseline/en/{model}.tsv")))
    if not file.is_file():
        raise NotComputed(f"bert-score has no baseline for {model}. Use a variant that is not rescaled.")
    return float(list(csv.DictReader(file.read_text().splitlines()))[layer]["F"])


@cache
def _encoder(checkpoint: Checkpoint, layer: int) -> tuple[Any, Any, OrderedDict[str, tuple[list[int], Any]]]:
    """The model, its tokeniser, and room for the embeddings last used."""
    with inference.loading(checkpoint):
        from bert_score.utils import get_model, get_tokenizer
        from transformers import AutoModel

        if not checkpoint.published:
            inference.pretrained(AutoModel, checkpoint)
        folder = checkpoint.path.resolve()
        with chdir(folder):  # bert-score takes any path with "t5" in it for a T5 model
            name = str(folder) if "t5" in checkpoint.model else "."
            model, tokenizer = get_model(name, layer), get_tokenizer(name, use_fast=False)
        if tokenizer.model_max_length > 100_000:  # transformers' way of saying that the folder states no limit
            tokenizer.model_max_length = _MOST_TOKENS
        return model.to(inference.device()), tokenizer, OrderedDict()


def _match(checkpoint: Checkpoint, layer: int, pairs: list[Pair]) -> Iterator[dict[Pair, Any]]:
    model, tokenizer, kept = _encoder(checkpoint, layer)
    from bert_score.utils import sent_encode

    limit = tokenizer.model_max_length
    pairs = sorted(pairs, key=lambda pair: (len(pair[1]), pair[1]))
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        chunk = pairs[start : start + _PAIRS_AT_ONCE]
        texts = dict.fromkeys(text for pair in chunk for text in pair)
        with inference.quietly("BERTScore's model failed."):
            new = [
                (text, sent_encode(tokenizer, inference.head(text, 2 * limit))) for text in texts if text not in kept
            ]
            for batch in inference.batches(new, lambda entry: len(entry[1])):
                states = model(**inference.padded([ids for _, ids in batch], tokenizer.pad_token_id))[0].float().cpu()
                for (text, ids), rows in zip(batch, states, strict=True):
                    kept[text] = ids, rows[: len(ids)] / rows[: len(ids)].norm(dim=1, keepdim=True)
        results = {}
        for pair in chunk:
            cosines = kept[pair[0]][1] @ kept[pair[1]][1].T
            results[pair] = [
                {
                    "ids": kept[text][0],
                    "best": store.packed(cosines.amax(dim).numpy()),
                    "cut": len(kept[text][0]) >= limit,
                }
                for text, dim in zip(pair, (1, 0), strict=True)
            ]
        for text in texts:
            kept.move_to_end(text)
        size = sum(len(ids) for ids, _ in kept.values())
        while size > _TOKENS_KEPT:
            size -= len(kept.popitem(last=False)[1][0])
        yield results


def scores(job: Job, form: BertVariant) -> ItemScores:
    named = job.tools.weights.get("bertscore")
    package = inference.require("bertscore", "bert-score")
    remarks = Remarks() if form.model == MULTILINGUAL or named else english_only(job, form.model)
    checkpoint, layer = find(form.model, job.tools.weights, download=job.tools.download)
    floor = _baseline(checkpoint.model, layer) if form.rescaled else 0.0
    maker, pairs = f"{package} {checkpoint.digest} layer {layer}", pairs_of(job)
    matched = job.once(
        (maker, job.preparation.name),
        lambda: store.remembered(maker, pairs, partial(_match, checkpoint, layer), "BERTScore"),
    )
    documents = [] if form.idf == "no" else [matched[pair][_SIDES.index(form.idf)]["ids"] for pair in pairs]
    frequency = Counter(token for ids in documents for token in set(ids))

    def weighted(side: dict[str, Any]) -> float:
        ids = side["ids"]
        if documents:
            weight = np.array([log((len(documents) + 1) / (frequency[token] + 1)) for token in ids])
        else:  # the marks of the start and the end count for nothing, wherever they stand
            weight = np.array([token not in (ids[0], ids[-1]) for token in ids], float)
        return float(weight @ store.unpacked(side["best"]) / weight.sum()) if weight.any() else float("nan")

    def f1(prediction: str, reference: str) -> float:
        precision, recall = map(weighted, matched[prediction, reference])
        return 2 * precision * recall / (precision + recall) if abs(precision + recall) > 0 else 0.0

    raw = best(job, f1)
    blank = int((raw == 0).sum())
    if form.idf != "no" and len({tuple(ids) for ids in documents}) == 1:
        remarks += Remarks(
            warnings=(f"BERTScore's idf comes from the {form.idf}, which are all the same, so it is 0.",)
        )
    elif floor and blank:
        said = f"Rescaled BERTScore gives {-floor / (1 - floor):.2f} to {count(blank, 'pair')} with a blank text."
        remarks += Remarks(warnings=(said,))
    if form.idf != "no":
        remarks += Remarks(sample_bias=("BERTScore takes its idf from the items scored",))
    cut = {text for pair, sides in matched.items() for text, side in zip(pair, sides, strict=True) if side["cut"]}
    settings = {"layer": str(layer), "idf": form.idf, "rescaled": "yes" if form.rescaled else "no"}
    remarks += checkpoint.remarks + Remarks(settings) + truncation_remarks("BERTScore", len(cut))
    return ItemScores((raw - floor) / (1 - floor), remarks)


FORMS = {
    "distilroberta": BertVariant(DISTILROBERTA, True),
    "distilroberta-raw": BertVariant(DISTILROBERTA, False),
    "distilroberta-idf": BertVariant(DISTILROBERTA, True, "references"),
    "distilroberta-idf-predictions": BertVariant(DISTILROBERTA, True, "predictions"),
    "distilroberta-idf-predictions-raw": BertVariant(DISTILROBERTA, False, "predictions"),
    "roberta-large": BertVariant("roberta-large", True),
    "roberta-large-raw": BertVariant("roberta-large", False),
    "distilbert": BertVariant("distilbert-base-uncased", True),
    "multilingual": BertVariant(MULTILINGUAL, False),
}


def _by_language(job: Job) -> ItemScores:
    """The references decide, so that all systems on one test set get the same model."""
    english = are_english([texts[0] for texts in job.texts.references])
    return scores(job, FORMS["distilroberta" if english else "multilingual"])


def _metric(variant: str, form: BertVariant | None) -> Metric:
    summary = "`distilroberta` for English references, else `multilingual`"
    if form:
        summary = f"F1 from {form.model}, layer {_MODELS[form.model][0]}"
        if form.rescaled:
            summary += ", rescaled"
        if form.idf != "no":
            summary += f", idf from the {form.idf}"
    return Metric(
        "bertscore",
        variant,
        "bertscore",
        summary,
        lambda job: (scores(job, form) if form else _by_language(job)).statistics(),
        tokeniser=None,
        native_range=(-1, 1),
        languages="English" if form and form.model != MULTILINGUAL else "any",
        needs="`make bertscore`",
    )


METRICS = [_metric("auto", None), *(_metric(variant, form) for variant, form in FORMS.items())]
