"""The result of scoring a run."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from medeval_lib.basics.text import name_key, whole_characters
from medeval_lib.errors import InputError, unknown
from medeval_lib.metrics.metric import NO_JUDGE, STAND_IN, STORED, WORDING
from medeval_lib.runs.run import Run
from medeval_lib.scoring.measuring import Measurement
from medeval_lib.scoring.oracles import Verification
from medeval_lib.tables.shown import Shown, aligned, as_html

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score:
    """One unrounded value on its native scale. `signature` names every setting that could change it."""

    metric: str
    variant: str
    value: float
    ci: tuple[float, float] | None
    n: int
    empty: int  # missing predictions included
    unparsed: int | None  # None for a metric that reads no answers
    approximate: bool
    native_range: tuple[float, float]
    signature: str
    higher_is_better: bool = True
    settings: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)  # the signature's, by name
    caveats: tuple[str, ...] = field(default=(), repr=False, compare=False)  # why it is approximate
    sample_bias: tuple[str, ...] = field(default=(), repr=False, compare=False)  # why a sample would mislead

    @property
    def name(self) -> str:
        return f"{self.metric}:{self.variant}"

    @property
    def judge(self) -> str:
        """The judge's name, `stored` for marks from the file, or nothing."""
        name = self.settings.get("judge", NO_JUDGE)
        return "" if name == NO_JUDGE else name

    @property
    def asked_a_judge(self) -> bool:
        return self.judge not in ("", STORED)

    @property
    def has_owners_wording(self) -> bool:
        """Whether its judge got the toolkit's own prompt."""
        return WORDING in self.settings

    @property
    def has_stand_in_weights(self) -> bool:
        return STAND_IN in self.settings.values()

    @property
    def merit(self) -> float:
        """The value, with the sign that makes higher better."""
        return self.value if self.higher_is_better else -self.value

    def to_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "variant": self.variant,
            "value": self.value,
            "ci": list(self.ci) if self.ci else None,
            "n": self.n,
            "empty": self.empty,
            "unparsed": self.unparsed,
            "approximate": self.approximate,
            "native_range": list(self.native_range),
            "signature": self.signature,
            "higher_is_better": self.higher_is_better,
        }

    def to_text(self) -> str:
        """The native value, as the terminal's tables give it."""
        mark = "≈" if self.approximate else ""
        return f"{mark}{self.value:.4f}"

    def to_frame(self) -> "pd.DataFrame":
        return _frame({"": (self,)})


def _frame(groups: Mapping[str, tuple[Score, ...]]) -> "pd.DataFrame":
    import pandas as pd

    columns = ["group", "metric", "variant", "value", "ci_low", "ci_high", "n", "empty", "unparsed"]
    rows = []
    for group, scores in groups.items():
        for score in scores:
            low, high = score.ci or (np.nan, np.nan)
            rows.append(score.to_dict() | {"group": group, "ci_low": low, "ci_high": high})
    return pd.DataFrame(rows, columns=[*columns, "approximate", "signature"])


def not_computed_lines(reasons: Mapping[str, str]) -> list[str]:
    """A line for each reason, naming the metrics that share it."""
    return [
        f"{', '.join(name for name in reasons if reasons[name] == reason)}: not computed. {reason}"
        for reason in dict.fromkeys(reasons.values())
    ]


@dataclass(frozen=True, repr=False)
class Scores(Shown):
    """The scores of one run. Index by `name` or `name:variant`."""

    run: Run
    protocol: str
    scores: tuple[Score, ...]
    not_computed: Mapping[str, str]
    warnings: tuple[str, ...]
    by: Mapping[str, str] = field(default_factory=dict)  # each group's column
    groups: Mapping[str, tuple[Score, ...]] = field(default_factory=dict)
    verification: tuple[Verification, ...] = ()
    _measured: tuple[Measurement, ...] = field(default=(), compare=False)

    def __iter__(self) -> Iterator[Score]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def get(self, name: str) -> Score | None:
        return next(
            (score for score in self.scores if name_key(name) in map(name_key, (score.metric, score.name))), None
        )

    def __getitem__(self, name: str) -> Score:
        if score := self.get(name):
            return score
        if reason := self.not_computed.get(name.partition(":")[0]):
            raise InputError(f"{name} was not computed. {reason}")
        raise unknown("score", name, [score.name for score in self.scores])

    def to_dict(self) -> dict[str, Any]:
        """What `medeval score --json` prints."""
        run = self.run
        return {
            "n": len(run),
            "missing": run.missing,
            "empty": run.empty,
            "distinct": run.distinct,
            "protocol": self.protocol,
            "scores": [score.to_dict() for score in self.scores],
            "not_computed": [{"metric": name, "reason": reason} for name, reason in self.not_computed.items()],
            "groups": [
                {"field": self.by[group], "group": group, "scores": [score.to_dict() for score in scores]}
                for group, scores in self.groups.items()
            ],
            "verification": [asdict(check) | {"agrees": check.agrees} for check in self.verification],
            "reading": list(run.reading.choices),
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each score, then one for each score of each group (`group` is empty for the whole run)."""
        return _frame({"": self.scores, **self.groups})

    def measurement(self, score: Score) -> Measurement:
        """The per-item statistics behind one of these scores."""
        return next(m for m in self._measured if (m.metric.name, m.metric.variant) == (score.metric, score.variant))

    def words(self) -> "pd.DataFrame":
        """A row for each item: the words that the first metric saw in its reference and its prediction."""
        import pandas as pd

        if not self._measured:
            raise InputError("No metric was computed, so none saw any words. Score one, such as rouge-l.")
        job = self._measured[0].job
        references = [job.split(texts[0]) for texts in job.texts.references]
        predictions = [job.split(text) for text in job.texts.predictions]
        return pd.DataFrame({"id": self.run.ids, "reference": references, "prediction": predictions})

    def items(self) -> "pd.DataFrame":
        """A row for each item: its texts, what was extracted from the reply, and its own scores."""
        import pandas as pd

        run = self.run
        columns: dict[str, Any] = {"id": run.ids}
        if any(run.questions):
            columns["question"] = run.questions
        columns |= {"reference": [" | ".join(texts) for texts in run.references], "prediction": run.predictions}
        answers = next((m.answers for m in self._measured if m.answers and m.metric.variant != STORED), None)
        if answers:
            columns["kind"] = [answer.kind for answer in answers]
            columns["extracted"] = [answer.extracted for answer in answers]
            columns["verdict"] = [answer.verdict for answer in answers]
        for measured in self._measured:
            name = measured.metric.name
            taken = name in columns or (measured.metric.variant == STORED and name.startswith("accuracy"))
            columns[f"{name}:{measured.metric.variant}" if taken else name] = measured.per_item()
        for measured in self._measured:
            columns |= measured.details
        for name, values in columns.items():
            if not isinstance(values, np.ndarray):
                columns[name] = list(map(whole_characters, values))
        return pd.DataFrame(columns)

    def table(self) -> list[list[str]]:
        rows = [
            [", ".join(dict.fromkeys(self.by.values())), "metric", "variant", "value", "95% interval", "n", "unparsed"]
        ]
        for group, scores in [("all", self.scores), *self.groups.items()]:
            rows += [
                [
                    group,
                    score.metric,
                    score.variant,
                    score.to_text(),
                    "{:.4f} to {:.4f}".format(*score.ci) if score.ci else "",
                    f"{score.n:,}",
                    "" if score.unparsed is None else f"{score.unparsed:,}",
                ]
                for score in scores
            ]
        if not self.by:
            rows = [row[1:] for row in rows]
        if not any(row[-1] for row in rows[1:]):
            rows = [row[:-1] for row in rows]
        return rows

    def verification_table(self) -> list[list[str]]:
        rows = [["verified", "ours", "original", "difference", "result"]]
        for check in self.verification:
            ours = [f"{check.metric}:{check.variant}", f"{check.value:.12f}"]
            if check.original is None:
                rows.append([*ours, "", "", f"not verified: {check.reason}"])
                continue
            result = f"agrees with {check.tool}" if check.agrees else f"DIFFERS from {check.tool}"
            rows.append([*ours, f"{check.original:.12f}", f"{abs(check.value - check.original):.0e}", result])
        return rows

    def heading(self) -> str:
        run = self.run
        return (
            f"Protocol {self.protocol}; n = {len(run):,} ({run.missing:,} missing, {run.empty:,} empty, "
            f"{run.distinct:,} distinct); native scale, not x100"
        )

    def remarks(self) -> list[str]:
        lower = ", ".join(dict.fromkeys(score.metric for score in self.scores if not score.higher_is_better))
        remarks = [f"Lower is better for {lower}."] if lower else []
        return remarks + not_computed_lines(self.not_computed)

    def lines(self) -> list[str]:
        lines = super().lines()
        if self.scores:
            lines += ["", "Signatures:", *(f"  {score.signature}" for score in self.scores)]
        if self.verification:
            lines += ["", *aligned(self.verification_table())]
        return lines

    def _repr_html_(self) -> str:
        verified = as_html("Against the original tools", self.verification_table()) if self.verification else ""
        return super()._repr_html_() + verified
