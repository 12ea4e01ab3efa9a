"""Put a paper together from the files in its folder."""

from pathlib import Path

from medeval_lib.basics.text import name_key
from medeval_lib.errors import InputError
from medeval_lib.papers.paper import Paper
from medeval_lib.papers.paper_file import check_known, checking, read_paper_file
from medeval_lib.papers.printed_cells import read_cells


def read_paper(folder: Path) -> tuple[Paper, list[Path]]:
    """The paper, and the files of its cells."""
    path = folder / "paper.toml"
    if folder.name != name_key(folder.name):
        raise InputError(f"{folder}: A paper's name has only small letters and digits. Use {name_key(folder.name)}.")
    facts = read_paper_file(path)
    with checking(path, "cells"):
        if not facts.cells:
            raise InputError("Name at least one CSV file of printed cells.")
        for name in facts.cells:
            if not (folder / name).is_file():
                raise InputError(f"There is no file {name!r} in {folder}. Add it, or correct the name.")
    related = {file.stem: file for file in sorted(folder.parent.glob("related/*.csv"))}
    with checking(path, "related"):
        check_known("related paper", facts.related, related)
    paper = Paper(
        key=folder.name,
        name=facts.name,
        citation=facts.citation,
        protocol=facts.protocol,
        models=facts.models,
        cells=tuple(cell for name in facts.cells for cell in read_cells(folder / name).values()),
        tables=facts.tables,
        metrics=facts.metrics,
        datasets=facts.datasets,
        judge=facts.judge,
        claims=tuple(facts.claims),
        headline=facts.headline,
        groups=facts.groups,
        aliases=facts.aliases,
        related={name: tuple(read_cells(related[name]).values()) for name in facts.related if name},
        outputs=tuple(facts.outputs),
        predicting=tuple(facts.predicting),
        prompts=facts.prompts,
        weights=facts.weights,
    )
    return paper, [folder / name for name in facts.cells]
