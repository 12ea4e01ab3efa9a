"""A user's own outputs, found in a folder and named as the paper names its models."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

from medeval_lib.basics.wording import some
from medeval_lib.errors import InputError
from medeval_lib.papers.dataset_items import datasets_named, is_known_dataset, read_result
from medeval_lib.papers.outputs import Output, Outputs
from medeval_lib.papers.paper import Paper
from medeval_lib.papers.splits import mismatch_of, unfair_because, with_images
from medeval_lib.runs import folders
from medeval_lib.scoring.spellings import is_derived_row


def own_outputs(
    paper: Paper, folder: str | PathLike[str], encoding: str = "", *, fresh: Outputs | None = None
) -> Outputs:
    """A user's results, from `folder/<model>/<DATASET>/results.json`. An empty name gives none.

    `encoding` names the code page of files that are not Unicode. `fresh` holds what `rerun` has just made. Those
    come first, and replace any others for the same row and dataset.
    """
    root = Path(folder).expanduser()
    if not str(folder) or (fresh is not None and not any(root.glob("*/*"))):
        return fresh or Outputs()
    found = {_place(paper, output): output for output in (fresh.found if fresh else ())}
    just_made = {Path(output.source).resolve() for output in found.values()}
    skipped, notices = [], list(fresh.notices if fresh else ())
    results = folders.find_results(root, is_known_dataset)
    for file in (file for file in results if file.path.resolve() not in just_made):
        if not datasets_named(paper, file.folder):
            skipped.append(str(file.path))
            continue
        outputs = outputs_in(paper, file, encoding)
        notices += outputs.notices
        for output in outputs.found:
            other = found.setdefault(_place(paper, output), output)
            if other is output:
                continue
            both = f"{other.source} and {file.path} both hold {output.model} on {output.dataset.name}."
            if Path(other.source).resolve() not in just_made:
                raise InputError(f"{both} Keep one, and move the other out of {root}.")
            notices.append(f"{both} The first is this run's, so the second was passed over.")
    if not any(is_known_dataset(result.folder) for result in results):  # one folder may serve all the papers
        raise InputError(_skipping(paper, skipped))
    if skipped:
        notices.insert(0, _skipping(paper, skipped))
    notices += _misspelt_models(paper, dict.fromkeys(output.model for output in found.values()))
    notices += _mixed_rows(found.values())
    return Outputs(tuple(found.values()), tuple(notices))


def _place(paper: Paper, output: Output) -> tuple[str, str]:
    return paper.model_key(output.model), output.dataset.name


def outputs_in(paper: Paper, file: folders.ResultFile, encoding: str = "") -> Outputs:
    """One file's outputs. They are named after the row that they were made for, or else after their folder."""
    parts, notices = read_result(paper, file, encoding or None)
    outputs = []
    for dataset, items in parts:
        run, making = with_images(dataset, items), items.reading.making
        is_for_a_row = making is not None and paper.model_key(making.row) in printed_models(paper)
        model = making.row if making and is_for_a_row else printed_name(paper, file.model)
        mismatch = mismatch_of(dataset, run)
        output = Output(model, dataset, run, "user", str(file.path), mismatch, is_drawn=bool(making and making.sample))
        outputs.append(replace(output, is_fair_sample=bool(mismatch) and not unfair_because(dataset, run)))
    return Outputs(tuple(outputs), tuple(notices))


def _mixed_rows(outputs: Iterable[Output]) -> list[str]:
    served = defaultdict(set)
    for output in outputs:
        if making := output.run.reading.making:
            served[output.model].add(making.model)
    return [
        f"The row {row} mixes runs of {some(sorted(models))}. If those are not one model, move one's folder away."
        for row, models in served.items()
        if len(models) > 1
    ]


def _skipping(paper: Paper, files: list[str]) -> str:
    known = dict.fromkeys(d.folders[0] if d.items else d.name for d in paper.datasets.values())
    return f"Skipped {some(files, 10, quoted=False)}: not named after a benchmark of {paper.name} ({', '.join(known)})."


def printed_models(paper: Paper) -> dict[str, str]:
    """Each printed row by its key, with the more exact names that some tables give."""
    names = [paper.system(cell) for cell in paper.cells if not is_derived_row(cell.model)]
    names += [name for table in paper.tables.values() for name in table.checkpoints.values()]
    rows: dict[str, str] = {}
    for name in names:
        rows.setdefault(paper.model_key(name), name)
    return rows


def printed_name(paper: Paper, path: str) -> str:
    """The part of a path that names a printed model, as in `Owner_Model/seed1`; or else all of it."""
    printed = printed_models(paper)
    for part in path.split("/"):
        without_owner = re.split("_+|--", part, maxsplit=1)[-1]
        for name in (part, without_owner):
            if paper.model_key(name) in printed:
                return name
    return path


def _misspelt_models(paper: Paper, models: Iterable[str]) -> list[str]:
    printed, hints = printed_models(paper), []
    for model in models:
        key = paper.model_key(model)
        close = get_close_matches(key, printed, n=1, cutoff=0.8)
        if close and key not in printed:
            hints.append(f"{model} is not a printed model. If it is {printed[close[0]]}, give its folder that name.")
    return hints
