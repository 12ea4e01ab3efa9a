"""Score outputs twice: under a paper's protocol, and under `default`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from medeval_lib.errors import unknown
from medeval_lib.metrics import imported
from medeval_lib.metrics.judged.judge import AnyJudge, as_judge
from medeval_lib.metrics.medevalkit import slake_types
from medeval_lib.metrics.protocols import DEFAULT
from medeval_lib.metrics.registry import needs_a_model, resolve
from medeval_lib.papers.model import Paper
from medeval_lib.review.outputs import Output, Outputs
from medeval_lib.review.scores import Score, Scores, not_computed_lines
from medeval_lib.review.scoring import Weights, score
from medeval_lib.runs.run import Run

_LEAST_OVERRULED = 0.02  # fewer could be edits, or another commit of the rules
_JUDGE_CHOICES = ("auto", "on", "off")


@dataclass(frozen=True)
class Rescored:
    """`judged` says whether the file's stored verdicts are taken to be an LLM judge's."""

    output: Output
    protocol: Scores
    default: Scores
    judged: bool

    @property
    def live(self) -> Score | None:
        """The accuracy from a judge that was asked in this run."""
        return self.protocol.get("accuracy-judged")

    @property
    def stored(self) -> Score | None:
        return self.protocol.get("accuracy:stored")


@dataclass(frozen=True)
class Rescoring:
    paper: Paper
    results: tuple[Rescored, ...]
    notices: tuple[str, ...]
    settings: Mapping[str, Any]  # what `rescore` was given, to treat later additions alike

    def __iter__(self) -> Iterator[Rescored]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __add__(self, other: "Rescoring") -> "Rescoring":
        return Rescoring(
            self.paper, self.results + other.results, tuple(dict.fromkeys(self.notices + other.notices)), self.settings
        )

    def on(self, task: str) -> list[Rescored]:
        """The results for one kind of task. Datasets keep the order in which they first came."""
        order = [result.output.dataset.name for result in self]
        chosen = (result for result in self if result.output.dataset.task == task)
        return sorted(chosen, key=lambda result: order.index(result.output.dataset.name))


def rescore(
    paper: Paper,
    outputs: Outputs,
    *,
    stored_judge: str = "auto",
    judge: AnyJudge = None,
    clinical: bool = False,
    weights: Weights | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Rescoring:
    """`stored_judge` says whether stored verdicts came from an LLM judge: `on`, `off`, or `auto` to infer it.

    Metrics that need a model run only with `clinical`, and only under the paper's protocol. Imported ones always do.
    A `judge` marks the open answers of the datasets that the paper judged.
    """
    judge = as_judge(judge)
    if stored_judge not in _JUDGE_CHOICES:
        raise unknown("judge setting", stored_judge, _JUDGE_CHOICES)
    weights = {name: path for name, path in (weights or {}).items() if path}
    results = []
    for output in outputs.found:
        labels = dict.fromkeys(cell.metric for cell in paper.cells if cell.dataset == output.dataset.name)
        names = [name for label in labels if (name := paper.metrics[label].name)]
        light = [name for name in names if not needs_a_model(name)]
        at_hand = [name for name in names if clinical or name in light or is_imported(output.run, name)]
        stored = ["accuracy:stored"] if output.run.stored and "accuracy" in names else []
        files = {name: path for name, path in weights.items() if name != "cider" or name in names}
        asked = ["accuracy-judged"] if judge and output.dataset.judged else []
        options: dict[str, Any] = {"weights": files, "judge": judge if asked else None}
        theirs = score(output.run, at_hand + stored + asked, paper.protocol, **options, resamples=resamples, seed=seed)
        ours = score(output.run, light, resamples=resamples, seed=seed)
        judged = bool(stored) and (_shows_a_judge(theirs) if stored_judge == "auto" else stored_judge == "on")
        results.append(Rescored(output, theirs, ours, judged))
    settings = {"clinical": clinical, "weights": weights, "resamples": resamples, "seed": seed}
    lacking = {name: reason for r in results for name, reason in r.protocol.not_computed.items() if needs_a_model(name)}
    return Rescoring(paper, tuple(results), (*outputs.notices, *not_computed_lines(lacking)), settings)


def is_imported(run: Run, name: str) -> bool:
    return resolve(name, DEFAULT, run.imported).metric.variant == imported.VARIANT


def _shows_a_judge(scores: Scores) -> bool:
    """In MedEvalKit's files, a judge shows in stored verdicts that the rules do not give, on items that it sees."""
    if "correct" not in scores.run.tags:  # another tool's layout, and so another grader
        return False
    items = scores.items()
    seen = items if slake_types(scores.run) else items[items["kind"] == "open"]
    return bool((seen["accuracy"] != seen["accuracy:stored"]).sum() > _LEAST_OVERRULED * len(seen))
