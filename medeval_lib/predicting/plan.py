"""The plan of a paper's rerun: what each benchmark will take, and what is skipped and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from medeval_lib.llm.model import Model
from medeval_lib.papers.paper import Paper
from medeval_lib.predicting.assignment import Assignment
from medeval_lib.predicting.benchmarks.declarations import Benchmark
from medeval_lib.predicting.benchmarks.large_downloads import size_text
from medeval_lib.tables.hints import as_parameters
from medeval_lib.tables.shown import aligned
from medeval_lib.tables.table import GAP, Column, Entry, Row, Table

_HEADINGS = ("Benchmark", "Items", "New calls", "Tokens in", "At most out", "Download")


@dataclass(frozen=True)
class Step:
    """One benchmark's part of a plan. `prepare` gives its assignment, and may download. Without it, it is skipped."""

    benchmark: Benchmark
    prepare: Callable[[], Assignment] | None = None
    remark: str = ""
    is_faulty: bool = False  # the user gave a source, and it cannot be used
    lacks_items: bool = False  # the source is not the whole test set
    items: int = 0
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    download: int = 0

    def numbers(self) -> list[str]:
        if not self.prepare:
            return ["skipped", *[GAP] * (len(_HEADINGS) - 2)]
        counts = (self.items, self.calls, self.tokens_in, self.tokens_out)
        return [*(f"{number:,}" for number in counts), size_text(self.download) if self.download else "none"]


@dataclass(frozen=True, repr=False)
class Plan:
    """With no `model`, nothing is to be run. `sources` holds the user's folders that could serve a whole run."""

    paper: Paper
    model: Model | None = None
    row: str = ""
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()
    sources: Mapping[str, Path] = field(default_factory=dict)
    runs: str = ""
    is_by_name: bool = False  # the user named the benchmarks

    def to_table(self) -> Table:
        columns = [Column(text, numeric=text != "Benchmark") for text in _HEADINGS]
        rows = [
            Row([Entry(step.benchmark.folder), *map(Entry, step.numbers()), Entry(step.remark or GAP)])
            for step in self.steps
        ]
        title = f"The plan for {self.model.name}" if self.model else ""
        return Table("plan", title, [*columns, Column("Remark", numeric=False)], rows, self.notes, exported=False)

    def __repr__(self) -> str:
        if not self.model:
            return "No model is named, so none is run."
        planned = [[step.benchmark.folder, *step.numbers()] for step in self.steps if step.prepare]
        table = aligned([[text.lower() for text in _HEADINGS], *planned]) if planned else ["Nothing can be run."]
        remarks = [
            f"- {step.benchmark.folder}{'' if step.prepare else ' is skipped'}. {step.remark}"
            for step in self.steps
            if step.remark
        ]
        heading = f"Plan for {self.model.name}, on {self.paper.name}'s benchmarks:"
        return "\n\n".join("\n".join(lines) for lines in ([heading], table, remarks, self.notes) if lines)


def for_the_model(message: object) -> str:
    """`predict` names its flags, and a notebook has parameters in their place."""
    spellings = {
        "base-url": "model_url=",
        "source": "`sources`",
        "max-tokens": "max_tokens=",
        "reasoning-effort": "reasoning_effort=",
        "concurrency": "concurrency=",
        "out": "runs=",
        "log": "runs=",
    }
    return as_parameters(str(message).replace(", or another --name", ""), spellings)
