"""Compute claimed metrics under more and more conventions, until one explains them all."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from medeval_lib.basics.progress import progress
from medeval_lib.data import catalogue
from medeval_lib.errors import NotComputed
from medeval_lib.metrics import imported
from medeval_lib.metrics.metric import Metric, Tools
from medeval_lib.metrics.overlap import frequencies
from medeval_lib.metrics.overlap.sharing import Shared
from medeval_lib.metrics.tokens import HUGE_TEXT, LONG_TEXT
from medeval_lib.protocols.by_name import PROTOCOLS
from medeval_lib.protocols.default import DEFAULT
from medeval_lib.protocols.protocol import Protocol
from medeval_lib.scoring.claims import Candidate, Claim
from medeval_lib.scoring.conventions import Convention, prepared_by_hand, without_empty
from medeval_lib.scoring.measuring import Measurement, measure, prepare_together
from medeval_lib.scoring.registry import METRICS, Request, family_of, needs_a_model, resolve
from medeval_lib.scoring.screening import is_out_of_reach
from medeval_lib.scoring.trials import Trial, explanations, matches

Memo = dict[Hashable, Any]

_FIXED_VARIANTS = {
    metric.variant for protocol in PROTOCOLS.values() if protocol.is_fixed for metric in protocol.metrics
}
_SHARES = ("accuracy", "judged-accuracy")
_ITEMS_TO_HIDE_JAVA = 1000  # from here on the first stage outlasts Java, so starting it in vain costs no time


@dataclass(frozen=True)
class Attempt:
    """One thing to compute for a claim. `departures` counts the variants and metrics that are not the usual ones."""

    claim: Claim
    convention: Convention
    request: Request
    departures: int
    formula: str = ""


Attempts = dict[Convention, list[Attempt]]


def _other_variants(name: str, protocol: Protocol) -> list[Metric]:
    """The variants that are worth trying on a protocol's texts."""
    if family_of(name) == "accuracy":  # it has no texts to prepare, so one protocol is enough for each variant
        covered = {other.recipes["accuracy"].variant for other in PROTOCOLS.values() if "accuracy" in other.recipes}
        return [metric for metric in METRICS[name].values() if protocol is DEFAULT and metric.variant not in covered]
    return [
        metric
        for metric in METRICS[name].values()
        if metric.family == "rouge-lsum" or not (protocol.is_fixed or metric.variant in _FIXED_VARIANTS)
    ]


def _step(measured: Measurement) -> float:
    """How much one more right answer adds. In a mean over samples, an item can be partly right."""
    right, asked = measured.rows[:, 0], measured.rows[:, 1]
    return float(right[right > 0].min(initial=1) / asked.sum())


def _prepare(attempts: Attempts) -> None:
    prepare_together((convention.run, attempt.request) for convention in attempts for attempt in attempts[convention])


class Search:
    """The trials made so far for each claim."""

    def __init__(self, claims: Sequence[Claim], stated: Convention, tools: Tools) -> None:
        self.stated, self.tools = stated, tools
        self.trials: dict[Claim, list[Trial]] = {claim: [] for claim in claims}
        self.obstacles: dict[Claim, str] = {}  # why the stated protocol gives no exact value
        self.skipped: dict[str, None] = {}
        self._as_spelt = Shared()  # for the protocols, and for the preparations that respell nothing
        self._memos: dict[int, Memo] = defaultdict(lambda: {Shared: self._as_spelt})  # the protocols', by run

    def explore(self) -> None:
        """The stated protocol; if it fails, all that is quick; and what is slow only if that is not enough."""
        claims = [claim for claim in self.trials if claim.metrics]
        slow = [claim for claim in claims if claim.metrics == ("meteor",) or needs_a_model(claim.metrics[0])]
        quick = [claim for claim in claims if claim not in slow]
        conventions = self._conventions(claims)

        self._try(quick, [self.stated], variants=False)
        if not self._is_settled(quick):
            self._try_in_stages(quick, conventions)
        if slow:
            likeliest = list(explanations(self.trials))[:1]
            first = [c for c in conventions if c is self.stated or c.description in likeliest]
            wider = [c for c in conventions if not (c.is_custom or c.steps) or c.description in likeliest]
            modelled = [claim for claim in slow if needs_a_model(claim.metrics[0])]
            self._try(slow, first, variants=False)
            if not self._is_settled(slow):
                self._try(modelled, wider, variants=False)
            if not self._is_settled(slow):
                found = [claim for claim in modelled if matches(claim, self.trials[claim])]
                self._try([claim for claim in slow if claim not in found], wider)

    def _is_settled(self, claims: Sequence[Claim]) -> bool:
        """Whether one convention explains all these claims."""
        return not claims or any(found.keys() >= set(claims) for found in explanations(self.trials).values())

    def _is_a_protocols(self, claims: Sequence[Claim]) -> bool:
        """Whether the best explanation of all these claims is a named protocol, just as it is."""
        complete = [found for found in explanations(self.trials).values() if len(found) == len(claims)]
        return bool(complete) and not any(trial.departures or trial.leeway for trial in complete[0].values())

    def _conventions(self, claims: Sequence[Claim]) -> list[Convention]:
        run = self.stated.run
        named = [self.stated]
        for protocol in PROTOCOLS.values():
            if protocol is self.stated.protocol:
                continue
            remedy = protocol.lacks(run)
            if not remedy:
                named.append(Convention(protocol, run))
            elif any(family_of(claim.metrics[0]) in protocol.recipes for claim in claims):
                self.skipped[remedy] = None
        # A reference that loops makes every alignment slow, and there are dozens of preparations.
        longest_reference = max(len(text) for texts in run.references for text in texts)
        if max(map(len, run.replies)) > HUGE_TEXT or longest_reference > LONG_TEXT:
            self.skipped["preparations other than the protocols', as a text is too long for so many."] = None
            return named
        conventions = [*named, *prepared_by_hand(run)]
        if samples := run.reading.unscored_samples:
            whole = replace(run, predictions=tuple(replies[0] for replies in samples), samples=tuple(samples))
            conventions += [Convention(convention.protocol, whole, ("all samples",)) for convention in named]
        if filled := without_empty(run):
            more = [*(Convention(convention.protocol, filled) for convention in named), *prepared_by_hand(filled)]
            conventions += [replace(convention, steps=(*convention.steps, "empty rows dropped")) for convention in more]
        return conventions

    def _try_in_stages(self, claims: Sequence[Claim], conventions: Sequence[Convention]) -> None:
        stages: dict[int, list[Convention]] = defaultdict(list)
        for convention in conventions:
            stages[0 if convention is self.stated else convention.stage].append(convention)
        later = [convention for stage in stages if stage > 0 for convention in stages[stage]]
        with ThreadPoolExecutor(1) as other_core:
            if len(self.stated.run) >= _ITEMS_TO_HIDE_JAVA:  # it tokenises for the later stages meanwhile
                other_core.submit(_prepare, self._attempts(claims, later, variants=True))
            for stage in sorted(stages):
                if stage > 0 and self._is_a_protocols(claims):
                    return
                self._try(claims, stages[stage])

    def _try(self, claims: Sequence[Claim], conventions: Sequence[Convention], *, variants: bool = True) -> None:
        attempts = self._attempts(claims, conventions, variants=variants)
        _prepare(attempts)
        outcomes = {}
        with progress("Conventions", len(conventions)) as bar:
            for convention, memo in self._with_memos(conventions):
                outcomes[convention] = [self._outcome(attempt, memo) for attempt in attempts[convention]]
                bar.update()
        for convention in conventions:  # in the order given, which breaks ties
            for attempt, outcome in zip(attempts[convention], outcomes[convention], strict=True):
                if outcome:
                    self._record(attempt, outcome)

    def _with_memos(self, conventions: Sequence[Convention]) -> Iterator[tuple[Convention, Memo]]:
        """One spelling after another. What each shares is then let go, as all together would fill the memory."""
        uncut_before_its_cuts = sorted(conventions, key=lambda c: (c.run is not self.stated.run, c.sections))
        for spelling in dict.fromkeys(convention.spelling for convention in conventions):
            shared = Shared() if spelling else self._as_spelt
            for convention in uncut_before_its_cuts:
                if convention.spelling == spelling:
                    yield convention, {Shared: shared} if convention.is_custom else self._memos[id(convention.run)]

    def _attempts(self, claims: Sequence[Claim], conventions: Sequence[Convention], *, variants: bool) -> Attempts:
        attempts = {
            convention: [attempt for claim in claims for attempt in self._attempts_at(claim, convention, variants)]
            for convention in conventions
        }
        if not variants or "cider" in self.tools.weights or catalogue.locate(frequencies.COCO):
            return attempts
        # Without its frequency file, plain CIDEr is approximate and could never match. Its recipe may start Java.
        return {
            convention: [a for a in found if "plain" not in (a.request.metric.variant, a.request.recipe.variant)]
            for convention, found in attempts.items()
        }

    def _attempts_at(self, claim: Claim, convention: Convention, variants: bool) -> list[Attempt]:
        """The claim's usual metric under a convention, and with `variants` all else that its name may mean."""
        protocol, run = convention.protocol, convention.run
        attempts = []
        for name in claim.metrics if variants else claim.metrics[:1]:
            # A model reads text in its own way, so it can stand beside any convention for the other claims.
            is_defined = family_of(name) in protocol.recipes or needs_a_model(name)
            if convention.is_custom and not is_defined:
                continue
            departures = 0 if name == claim.metrics[0] else 1
            spelt = f"{name}:{claim.variant}" if claim.variant and not departures else name
            usual = resolve(spelt, protocol, run.imported)
            attempts.append(Attempt(claim, convention, usual, departures))
            if not variants or claim.variant or usual.metric.variant == imported.VARIANT:
                continue
            for metric in _other_variants(name, protocol) if is_defined else ():
                if metric is not usual.metric:
                    # Lsum's variants only say where sentences end, which is nothing to its siblings.
                    formula = "" if metric.family == "rouge-lsum" else metric.variant
                    attempts.append(Attempt(claim, convention, replace(usual, metric=metric), departures + 1, formula))
        return attempts

    def _is_stated(self, attempt: Attempt) -> bool:
        return attempt.convention is self.stated and not attempt.departures

    def _outcome(self, attempt: Attempt, memo: Memo) -> Trial | str | None:
        """The trial, or the reason that there is none. None if it is not worth making."""
        convention, is_stated = attempt.convention, self._is_stated(attempt)
        is_ad_hoc = convention.is_custom or attempt.formula
        try:
            if is_ad_hoc and is_out_of_reach(attempt.claim, convention.run, attempt.request, memo, self.tools):
                return None
            # A search must not fetch gigabytes, or pay a judge, on a guess.
            measured = measure(convention.run, attempt.request, memo, replace(self.tools, download=is_stated))
        except NotComputed as error:
            return str(error)
        if measured.remarks.approximate:
            return f"Its value, {measured.value:.4f}, is approximate: {'; '.join(measured.remarks.approximate)}."
        metric, description, signature = measured.metric, convention.description, measured.signature
        if attempt.departures or convention.is_custom:
            description += f", {metric.name}:{metric.variant}"
        if len(convention.run) < len(self.stated.run):
            signature += "|rows:non-empty"
        departures = attempt.departures + len(convention.steps)
        if convention.is_custom:
            departures += 1
        candidate = Candidate(
            metric.name, metric.variant, measured.value, 1, convention.protocol.name, description, signature
        )
        trial = Trial(
            candidate, measured.remarks.settings, convention.description, departures, is_stated, attempt.formula
        )
        if leeway := attempt.request.recipe.leeway:
            return replace(trial, leeway=leeway(measured.per_item()[measured.counted]))
        if metric.family in _SHARES:
            return replace(trial, step=_step(measured))
        return trial

    def _record(self, attempt: Attempt, outcome: Trial | str) -> None:
        if isinstance(outcome, Trial):
            self.trials[attempt.claim].append(outcome)
        elif self._is_stated(attempt):
            self.obstacles[attempt.claim] = outcome
        elif attempt.formula and attempt.request.metric.family == "accuracy":
            pass  # it does not apply: the file has no verdicts, samples or rotations, or no judge was named
        elif attempt.claim not in self.obstacles or not needs_a_model(attempt.request.metric.name):
            self.skipped[outcome] = None
