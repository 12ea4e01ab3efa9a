"""The lessons' data: catalogued outputs if they can be had, and otherwise an invented sample."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from html import escape

from medeval_lib.course import invented
from medeval_lib.errors import unknown
from medeval_lib.papers.loading import paper
from medeval_lib.review.outputs import public_outputs
from medeval_lib.runs import catalogue
from medeval_lib.runs.reading import read
from medeval_lib.runs.run import Run


@dataclass(frozen=True, repr=False)
class Data:
    """Runs on the same items, by system. `label` is for a figure's title. It shows as a banner."""

    runs: Mapping[str, Run]
    label: str
    note: str
    invented: bool

    @property
    def run(self) -> Run:
        """The first system's."""
        return next(iter(self.runs.values()))

    def __repr__(self) -> str:
        return f"{self.label}: {len(self.run):,} items. {self.note}"

    def _repr_html_(self) -> str:
        colours = "background:#b3261e;color:#fff" if self.invented else "background:#e6f0f7;color:#111"
        text = f"<b>{escape(self.label)}</b>: {len(self.run):,} items. {escape(self.note)}"
        return f'<div style="{colours};padding:.7em 1em;border-radius:4px">{text}</div>'


def load(name: str, *, sample: bool = False) -> Data:
    """`reports`, `answers` or `vietnamese`. With `sample`, the invented data even if the real data is here."""
    if name not in _SOURCES:
        raise unknown("course data", name, _SOURCES)
    real, stand_in = _SOURCES[name]
    remedy = "Set `sample = False` for real outputs."
    if not sample:
        try:
            return real()
        except catalogue.Unavailable:
            remedy = "The real files are not here. With a connection, run `medeval data fetch`."
    return Data(stand_in(), "INVENTED SAMPLE", f"Its numbers say nothing about any real model. {remedy}", True)


def _credit(*files: str) -> str:
    credits = dict.fromkeys(f"{entry.credit} ({entry.licence})" for entry in catalogue.select(files))
    return f"Real outputs. Credit: {'; '.join(credits)}."


def _reports() -> Data:
    files = ("iu-moerad/preds.csv", "iu-moerad/gts.csv")
    run = read(*map(catalogue.fetch, files))
    return Data({"MoERad": run}, "MoERad on IU X-Ray", _credit(*files, "iu-xray/indiana_reports.csv"), False)


def _vietnamese() -> Data:
    file = "vimedpet-followup/reports.json"
    return Data({"ViPET-VLM": read(catalogue.fetch(file))}, "ViPET-VLM on ViMed-PET", _credit(file), False)


def _answers() -> Data:
    """Through Fleming-VL's list of outputs, which also gives each question its image."""
    fleming = paper("fleming")
    listed = {output.model: output for output in fleming.outputs if output.dataset == "VQA-RAD"}
    chosen = tuple(listed[model] for model in ("MedGemma-4B", "Qwen2-VL-2B LoRA", "LLaVA-Med 1.5"))
    found = public_outputs(replace(fleming, outputs=chosen, datasets={"VQA-RAD": fleming.datasets["VQA-RAD"]}), "real")
    note = _credit(*(output.file for output in chosen), "vqa-rad/release.json")
    return Data({output.model: output.run for output in found.found}, "Third parties' runs on VQA-RAD", note, False)


def _vietnamese_sample() -> dict[str, Run]:
    return {
        "Invented": next(o.run for o in public_outputs(paper("vimedpet"), "sample").found if o.dataset.task == "text")
    }


_SOURCES: dict[str, tuple[Callable[[], Data], Callable[[], dict[str, Run]]]] = {
    "reports": (_reports, invented.reports),
    "answers": (_answers, invented.answers),
    "vietnamese": (_vietnamese, _vietnamese_sample),
}
