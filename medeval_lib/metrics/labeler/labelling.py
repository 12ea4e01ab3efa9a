"""A report to its 14 CheXpert-style labels, with the sentence and rule behind each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from medeval_lib.metrics.labeler.anatomy import descriptions_of, verdict
from medeval_lib.metrics.labeler.phrases import search, words_of
from medeval_lib.metrics.labeler.pieces import Piece, pieces_of
from medeval_lib.metrics.labeler.rules import (
    NEGATIVE,
    NO_FINDING,
    OBSERVATIONS,
    POSITIVE,
    UNCERTAIN,
    Match,
    Rule,
    Rules,
    load_rules,
)
from medeval_lib.metrics.labeler.scope import governing_cues
from medeval_lib.metrics.labeler.sentences import sentences_of

__all__ = ["OBSERVATIONS", "Labelled", "Mention", "label_report", "rules_version"]

# Raise this with any change to the code that can change a label.
_ENGINE_VERSION = 1
_STRENGTH = {None: 0, NEGATIVE: 1, UNCERTAIN: 2, POSITIVE: 3}
_SHORTEST_GLUED_WORD = 14


@dataclass(frozen=True)
class Mention:
    """One statement about an observation. Under No Finding it is about an abnormality with no column of its own."""

    observation: str
    label: int
    phrase: str
    rule: str
    sentence: str


@dataclass(frozen=True)
class Labelled:
    """`labels` follows OBSERVATIONS: 1 is positive, 0 negative, -1 uncertain and None not mentioned."""

    labels: tuple[int | None, ...]
    mentions: tuple[Mention, ...]


def label_report(text: str) -> Labelled:
    rules = load_rules()
    mentions = tuple(mention for sentence in sentences_of(text, rules) for mention in _mentions(sentence, rules))
    labels: dict[str, int | None] = dict.fromkeys(OBSERVATIONS)
    for mention in mentions:
        if _STRENGTH[mention.label] > _STRENGTH[labels[mention.observation]]:
            labels[mention.observation] = mention.label
    abnormal = any(labels[observation] for observation in OBSERVATIONS[:-1])
    labels[NO_FINDING] = POSITIVE if not abnormal and any(map(str.isalpha, text)) else None
    return Labelled(tuple(labels.values()), mentions)


def rules_version() -> str:
    """Changes with the rules and the engine, and not with comments or layout."""
    return f"{_ENGINE_VERSION}-{load_rules().digest}"


def _mentions(sentence: str, rules: Rules) -> Iterator[Mention]:
    words = _words(sentence, rules)
    matches: list[Match] = search(rules.tree, words)
    if not any(rule.observation for _, _, rule in matches) or sentence.endswith("?"):
        return
    pieces = pieces_of(words, matches, rules)
    cues = governing_cues(words, pieces, rules)
    has_part = any(rule.kind == "part" and rule.observation for _, _, rule in matches)
    descriptions = descriptions_of(words, pieces, rules) if has_part else {}
    for piece in pieces:
        for match in piece.matches:
            start, end, rule = match
            if not rule.observation:
                continue
            phrase = " ".join(words[start:end])
            if rule.kind == "part" and (decided := verdict(rule, descriptions.get(start, []), cues)):
                label, (first, last, _), name = decided
                described = " ".join(words[first:last])
                phrase = f"{described} … {phrase}" if first < start else f"{phrase} … {described}"
            else:
                label, name = _stated(rule, cues.get(start))
            if label is None:
                continue
            elsewhere = rule.only_in_chest and _is_elsewhere(match, piece, words, rules)
            yield Mention(NO_FINDING if elsewhere else rule.observation, label, phrase, name, sentence)
            for observation, implied in () if elsewhere else rule.also:
                if implied == POSITIVE or label != NEGATIVE:
                    yield Mention(observation, label if implied == POSITIVE else implied, phrase, name, sentence)


def _words(sentence: str, rules: Rules) -> list[str]:
    words = [word for word in words_of(sentence) if word not in rules.words.ignored]
    if not any(len(word) >= _SHORTEST_GLUED_WORD and word not in rules.tree for word in words):
        return words
    return [half for word in words for half in _unglued(word, rules)]


def _unglued(word: str, rules: Rules) -> tuple[str, ...]:
    """R2Gen's cleaning deletes slashes, which leaves words such as "atelectasisscarring"."""
    if _SHORTEST_GLUED_WORD <= len(word) <= 40:
        for cut in range(4, len(word) - 3):
            if word[:cut] in rules.finding_words and word[cut:] in rules.tree:
                return word[:cut], "/", word[cut:]
    return (word,)


def _stated(rule: Rule, cue: Rule | None) -> tuple[int | None, str]:
    if cue is None or rule.label in (NEGATIVE, None) or (cue.label == POSITIVE and rule.label == UNCERTAIN):
        return rule.label, rule.name
    return cue.label, cue.name


def _is_elsewhere(match: Match, piece: Piece, words: list[str], rules: Rules) -> bool:
    """Whether the sentence puts a finding outside the lungs and pleura: "breast mass", "edema of the neck"."""
    start, end, _ = match
    site = words[max(start - 2, piece.start) : start]
    if end < piece.end and words[end] in rules.words.inside:
        site += takewhile(lambda word: word not in rules.words.closing, words[end + 1 : min(end + 6, piece.end)])
    return not rules.words.elsewhere.isdisjoint(site)
