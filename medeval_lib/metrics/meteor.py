"""The two metrics called METEOR: version 1.5 in Java, and NLTK's. Their values are not comparable."""

import warnings
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from medeval_lib.errors import NotComputed, count
from medeval_lib.metrics import java
from medeval_lib.metrics.metric import Job, Metric, Remarks, Statistics, for_mean
from medeval_lib.metrics.ngrams import Floats, ratio

# METEOR 1.5 for English (Denkowski and Lavie 2014); stages are exact, stem, synonym and paraphrase.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])
# A row of the jar's statistics. Each pair of columns is (prediction, reference).
_LENGTHS, _FUNCTION_WORDS, _MATCHES, _CHUNKS, _MATCHED = (slice(0, 2), slice(2, 4), slice(4, 20), 20, slice(21, 23))
_COLUMNS = 23


def _requests(job: Job) -> list[str]:
    def field(text: str) -> str:
        return " ".join(job.split(text.replace("|||", "")))

    return [
        f"SCORE ||| {' ||| '.join(map(field, references))} ||| {field(prediction)} "
        for prediction, references in zip(job.texts.predictions, job.texts.references, strict=True)
    ]


def _ask(job: Job, requests: list[str]) -> list[list[str]]:
    """The jar's statistics for each request. Jobs that share a memo ask nothing twice."""
    answered: dict[str, list[str]] = job.once("meteor", dict)
    if new := [request for request in dict.fromkeys(requests) if request not in answered]:
        answered.update(zip(new, java.meteor(new, len(new), columns=_COLUMNS), strict=True))
    return [answered[request] for request in requests]


def _java(job: Job) -> Statistics:
    rows = np.array(_ask(job, _requests(job)), np.float64)
    # A text that matches whole, in one chunk, adds no fragmentation to the corpus.
    rows[(rows[:, _MATCHED] == rows[:, _LENGTHS]).all(axis=1) & (rows[:, _CHUNKS] == 1), _CHUNKS] = 0
    return Statistics(rows, _language(job))


def _from_statistics(sums: Floats) -> Floats:
    function_words = sums[..., _FUNCTION_WORDS]
    lengths = _DELTA * (sums[..., _LENGTHS] - function_words) + (1 - _DELTA) * function_words
    matches = sums[..., _MATCHES].reshape(*sums.shape[:-1], 4, 2, 2)  # stage, content or function word, side
    shares = ratio(np.einsum("...skt,s,k->...t", matches, _STAGE_WEIGHTS, [_DELTA, 1 - _DELTA]), lengths)
    precision, recall = shares[..., 0], shares[..., 1]
    harmonic = ratio(precision * recall, _ALPHA * precision + (1 - _ALPHA) * recall)
    fragmentation = ratio(sums[..., _CHUNKS], sums[..., _MATCHED].mean(axis=-1))
    return harmonic * (1 - _GAMMA * fragmentation**_BETA)


def load_wordnet() -> Any:
    from nltk.corpus import wordnet

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*multilingual functions are not available")
            wordnet.ensure_loaded()
    except (LookupError, OSError):
        raise NotComputed("NLTK's METEOR needs WordNet. Run `python -m nltk.downloader wordnet`.") from None
    return wordnet


def _nltk(job: Job) -> Statistics:
    from nltk.stem.porter import PorterStemmer
    from nltk.translate.meteor_score import meteor_score

    # Stems and synonyms are most of the work, and a corpus has few distinct words.
    wordnet = SimpleNamespace(synsets=cache(load_wordnet().synsets))
    stemmer = SimpleNamespace(stem=cache(PorterStemmer().stem))
    values = [
        meteor_score(list(map(job.split, references)), job.split(prediction), stemmer=stemmer, wordnet=wordnet)
        for prediction, references in zip(job.texts.predictions, job.texts.references, strict=True)
    ]
    return Statistics(for_mean(np.array(values)), _language(job))


def _language(job: Job) -> Remarks:
    foreign = sum(
        sum(char.isalpha() and not char.isascii() for char in texts[0]) > len(texts[0]) / 10
        for texts in job.run.references
    )
    warning = f"METEOR's stems and synonyms are English, and {count(foreign, 'reference')} may not be."
    return Remarks(warnings=(warning,) if foreign else ())


METRICS = [
    Metric("meteor", "java", "meteor", "corpus METEOR 1.5", _java, _from_statistics, languages="English", needs="Java"),
    Metric("meteor", "nltk", "meteor", "mean of NLTK's METEOR", _nltk, languages="English", needs="WordNet"),
]
