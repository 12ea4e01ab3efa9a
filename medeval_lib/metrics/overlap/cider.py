"""CIDEr-D as in pycocoevalcap, and plain CIDEr as in cidereval."""

from collections.abc import Callable

import numpy as np

from medeval_lib.basics.arrays import Floats, ratio
from medeval_lib.errors import NotComputed
from medeval_lib.metrics.metric import Job, Metric, Remarks, Statistics, for_mean
from medeval_lib.metrics.overlap.frequencies import coco_frequencies, load_frequencies
from medeval_lib.metrics.overlap.ngrams import Corpus

_ORDERS = (1, 2, 3, 4)
_SIGMA = 6.0


def _cosines(corpus: Corpus, idf: Callable[[int], Floats], *, clipped: bool) -> Floats:
    """For each reference, 10 times the mean over orders of its TF-IDF cosine with the prediction."""
    total = np.zeros(len(corpus.references))
    for order in _ORDERS:
        grams = corpus.grams(order)
        weights = grams.count * np.repeat(idf(order), grams.entries)
        norms = np.sqrt(corpus.per_text(grams.text, weights * weights))
        theirs, ours = weights[grams.in_reference], weights[grams.in_prediction]
        products = (np.minimum(ours, theirs) if clipped else ours) * theirs
        dots = corpus.per_text(grams.text[grams.in_reference], products)[corpus.references]
        total += ratio(dots, norms[corpus.facing] * norms[corpus.references])
    return total * 10 / len(_ORDERS)


def _mean_over_references(corpus: Corpus, values: Floats) -> Floats:
    return for_mean(corpus.over_references(np.add, values) / corpus.reference_counts)


def _cider_d(job: Job) -> Statistics:
    # Subgroups and resamples keep the whole run's weights.
    remarks = Remarks({"idf": "all-references"}, sample_bias=("CIDEr-D takes its weights from the items scored",))
    return Statistics(job.once_per_corpus("cider:d", _cider_d_rows), remarks)


def _cider_d_rows(corpus: Corpus) -> Floats:
    frequencies = (corpus.grams(order).frequency for order in _ORDERS)
    if not any(((frequency > 0) & (frequency < corpus.n)).any() for frequency in frequencies):
        raise NotComputed(
            "CIDEr-D is undefined for this corpus: it weights an n-gram by how few items' references have it, "
            "and here every item has the same ones. Score several items with different references."
        )

    idf_by_frequency = np.log(corpus.n) - np.log(np.maximum(np.arange(corpus.n + 1), 1))

    def idf(order: int) -> Floats:
        return np.asarray(idf_by_frequency.take(corpus.grams(order).frequency))

    bigrams = corpus.totals(2)  # pycocoevalcap measures length in bigrams
    penalty = np.exp(-((bigrams[corpus.facing] - bigrams[corpus.references]) ** 2) / (2 * _SIGMA**2))
    return _mean_over_references(corpus, _cosines(corpus, idf, clipped=True) * penalty)


def _plain(job: Job) -> Statistics:
    corpus, path = job.corpus, job.tools.weights.get("cider")
    table = job.once(path, lambda: load_frequencies(path)) if path else coco_frequencies(download=job.tools.download)

    def idf(order: int) -> Floats:
        if isinstance(table, str):
            return np.ones(len(corpus.grams(order).frequency))
        counts = np.array([table.counts.get(gram, 0.0) for gram in corpus.spell(order)])
        return np.asarray(table.log_documents - np.log(np.maximum(counts, 1)))

    if isinstance(table, str):
        flat = "its weights are flat, for want of cidereval's document-frequency file (--weights cider=FILE)"
        remarks = Remarks({"idf": "flat"}, (f"Plain CIDEr lacks its weights: {table}",), approximate=(flat,))
    else:
        remarks = Remarks({"idf": f"file-{table.sha256[:12]}"})
    return Statistics(_mean_over_references(corpus, _cosines(corpus, idf, clipped=False)), remarks)


METRICS = [
    Metric("cider", "d", "cider", "CIDEr-D, as in pycocoevalcap", _cider_d, native_range=(0, 10)),
    Metric(
        "cider",
        "plain",
        "cider",
        "CIDEr with no clipping or length penalty, as in cidereval",
        _plain,
        native_range=(0, 10),
        needs="its frequency file, downloaded once",
    ),
]
