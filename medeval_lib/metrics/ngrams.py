"""The n-gram kernel behind BLEU, ROUGE, CIDEr and the token scores.

Words become integers once. For each order, one sort of (n-gram, position) keys lines up every
occurrence of an n-gram by item and text, and counts and matches are read off neighbouring keys.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

_KEY_BITS = 63


@dataclass(frozen=True)
class Grams:
    """The n-grams of one order, with an entry for each distinct n-gram of each text."""

    gram: Ints
    text: Ints
    count: Ints
    # Pairs of entries: an n-gram in a reference, and the same n-gram in that item's prediction.
    in_reference: Ints
    in_prediction: Ints
    # For each n-gram: how many items have it in a reference, and where one occurrence starts.
    frequency: Ints
    start: Ints


class Corpus:
    """Tokenised texts, laid out item by item: the prediction, then its references."""

    def __init__(
        self, predictions: Sequence[str], references: Sequence[Sequence[str]], split: Callable[[str], list[str]]
    ) -> None:
        lengths = []

        def tokenised() -> Iterator[list[str]]:
            for prediction, texts in zip(predictions, references, strict=True):
                for text in (prediction, *texts):
                    tokens = split(text)
                    lengths.append(len(tokens))
                    yield tokens

        codes: defaultdict[str, int] = defaultdict(count().__next__)
        self.tokens: Ints = np.fromiter(map(codes.__getitem__, chain.from_iterable(tokenised())), np.int64)
        self.vocabulary = list(codes)
        self.lengths: Ints = np.array(lengths, np.int64)
        self.n = len(predictions)
        self.reference_counts: Ints = np.fromiter(map(len, references), np.int64)
        self.item: Ints = np.repeat(np.arange(self.n), self.reference_counts + 1)
        self.is_prediction: Bools = _changes(self.item)
        # Indices of texts: each item's prediction, every reference, and the prediction facing each reference.
        self.predictions: Ints = np.flatnonzero(self.is_prediction)
        self.references: Ints = np.flatnonzero(~self.is_prediction)
        self.facing: Ints = self.predictions[self.item[self.references]]
        self._first_reference = self.predictions - np.arange(self.n)
        self._grams: list[Grams] = []
        self._orders = _orders(self.tokens, len(codes), self.lengths, self.item, self.is_prediction)

    def grams(self, order: int) -> Grams:
        while len(self._grams) < order:
            self._grams.append(next(self._orders))
        return self._grams[order - 1]

    def totals(self, order: int) -> Ints:
        """How many n-grams each text has."""
        return np.maximum(self.lengths - order + 1, 0)

    def per_text(self, texts: Ints, weights: Ints | Floats | None = None) -> Floats:
        return np.bincount(texts, weights, minlength=len(self.lengths)).astype(np.float64, copy=False)

    def over_references(self, combine: np.ufunc, values: Ints | Floats) -> Floats:
        """From a value for each reference to a value for each item."""
        return np.asarray(combine.reduceat(values, self._first_reference), np.float64)

    def overlap(self, order: int, *, distinct: bool = False) -> tuple[Floats, Floats, Floats]:
        """For each reference: the n-grams shared with its prediction, the prediction's total, and its own."""
        grams = self.grams(order)
        clipped = np.minimum(grams.count[grams.in_reference], grams.count[grams.in_prediction])
        shared = self.per_text(grams.text[grams.in_reference], None if distinct else clipped)
        sizes = self.per_text(grams.text) if distinct else self.totals(order).astype(np.float64)
        return shared[self.references], sizes[self.facing], sizes[self.references]

    @cached_property
    def lcs(self) -> Floats:
        """For each reference, the length of its longest common subsequence with the prediction."""
        from rapidfuzz.distance import LCSseq
        from rapidfuzz.process import cpdist

        coded: Sequence[object] = self.tokens.tolist() if len(self.vocabulary) > sys.maxunicode else (
            self.tokens.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        )  # fmt: skip
        texts = [coded[start:end] for start, end in pairwise([0, *np.cumsum(self.lengths).tolist()])]
        ours, theirs = ([texts[i] for i in side.tolist()] for side in (self.facing, self.references))
        return np.asarray(cpdist(ours, theirs, scorer=LCSseq.similarity), np.float64)

    def spell(self, order: int) -> list[tuple[str, ...]]:
        """The words of each n-gram."""
        words = np.array(self.vocabulary, dtype=object)
        start = self.grams(order).start
        return list(zip(*(words[self.tokens[start + offset]] for offset in range(order)), strict=True))


def ratio(numerator: Floats, denominator: Floats | Ints) -> Floats:
    """Division in which nothing out of nothing is 0."""
    return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=denominator != 0)


def _orders(tokens: Ints, vocabulary: int, lengths: Ints, item: Ints, is_prediction: Bools) -> Iterator[Grams]:
    text_at = np.repeat(np.arange(len(lengths)), lengths)
    remaining = np.cumsum(lengths)[text_at] - np.arange(len(tokens))
    key, position = tokens, np.arange(len(tokens))
    for order in count(1):
        key, position = _sort(key, position, len(tokens))
        text = text_at[position]
        new_gram = _changes(key)
        gram = np.cumsum(new_gram) - 1
        entries = np.flatnonzero(new_gram | _changes(text))
        yield _match(
            gram[entries], text[entries], np.diff(entries, append=len(key)), position[new_gram], item, is_prediction
        )
        # An (n+1)-gram is an n-gram and the next word of the same text.
        longer = remaining[position] > order
        position = position[longer]
        key = gram[longer] * vocabulary + tokens[position + order]


def _sort(key: Ints, position: Ints, size: int) -> tuple[Ints, Ints]:
    """Sort by key, then position. Packed into one integer, that is several times faster than argsort."""
    shift = size.bit_length()
    if int(key.max(initial=0)).bit_length() + shift > _KEY_BITS:
        order = np.argsort(key, kind="stable")  # equal keys already stand in order of position
        return key[order], position[order]
    packed = (key << shift) | position
    packed.sort()
    return packed >> shift, packed & ((1 << shift) - 1)


def _match(gram: Ints, text: Ints, counts: Ints, start: Ints, item: Ints, is_prediction: Bools) -> Grams:
    # Entries of one n-gram in one item form a group, which the prediction leads if it has the n-gram.
    leads = _changes(gram) | _changes(item[text])
    predicted = is_prediction[text]
    followers = np.flatnonzero(~leads)
    # Followers of one leader are consecutive, and the leader stands just before the first of them.
    first = leads[followers - 1]
    leaders = np.maximum.accumulate(np.where(first, followers - 1, 0))
    matched = predicted[leaders]
    first_reference = leads & ~predicted
    first_reference[followers[first & matched]] = True
    frequency = np.bincount(gram[first_reference], minlength=len(start))
    return Grams(gram, text, counts, followers[matched], leaders[matched], frequency, start)


def _changes(values: Ints) -> Bools:
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed
