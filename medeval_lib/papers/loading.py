"""Find the bundled papers by their data folders, and load them."""

import logging
from os import PathLike
from pathlib import Path

from medeval_lib.basics.text import name_key
from medeval_lib.errors import InputError, unknown
from medeval_lib.papers.editing import with_cells
from medeval_lib.papers.paper import Cell, Paper
from medeval_lib.papers.printed_cells import read_cells

FOLDER = Path(__file__).parent
LITERATURE = FOLDER / "literature"

_log = logging.getLogger(__name__)


def paper_keys() -> list[str]:
    """The names of the folders. Nothing in them is read, so a faulty paper is listed too."""
    return sorted(path.parent.name for path in FOLDER.glob("*/paper.toml"))


def paper(key: str, cells: str | PathLike[str] = "", *, encoding: str | None = None) -> Paper:
    """A bundled paper, such as `fleming`. `cells` names a CSV file of printed cells to add or correct."""
    # These import pydantic, which listing the papers does not need.
    from medeval_lib.papers.paper_checks import check_paper
    from medeval_lib.papers.paper_folder import read_paper

    known = next((known for known in paper_keys() if name_key(known) == name_key(key)), None)
    if known is None:
        raise unknown("paper", key, paper_keys())
    found, cell_files = read_paper(FOLDER / known)
    check_paper(FOLDER / known / "paper.toml", found, cell_files)
    return with_cells(found, Path(cells).expanduser(), encoding) if str(cells) else found


def readable_papers() -> list[Paper]:
    """Every bundled paper whose files can be read, to look up names and cells in. The others are named in the log."""
    from medeval_lib.papers.paper_folder import read_paper

    papers = []
    for key in paper_keys():
        try:
            papers.append(read_paper(FOLDER / key)[0])
        except InputError as error:
            _log.warning("The paper %s is left out. %s", key, error)
    return papers


def other_tables(key: str) -> dict[str, tuple[Cell, ...]]:
    """The printed cells of every bundled paper but this one, and of the papers in `related`, by name."""
    tables = {found.name: found.cells for found in readable_papers() if found.key != key}
    for path in sorted(FOLDER.glob("related/*.csv")):
        try:
            tables[path.stem] = tuple(read_cells(path).values())
        except InputError as error:
            _log.warning("The paper %s is left out. %s", path.stem, error)
    return tables
