"""How much input is read. Each limit is far above real use, and is stated in docs/inputs.md."""

from dataclasses import dataclass

from medeval_lib.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, amount: int, place: object) -> None:
        if amount > self.most:
            raise self.refusal(place)

    def refusal(self, place: object) -> InputError:
        return InputError(f"{place}: over the limit of {self.most:,} {self.unit}. {self.remedy}.")


@dataclass
class Tally:
    """Counts towards a limit while a file is read, so that it is refused before the rest is built."""

    limit: Limit
    place: object
    total: int = 0

    def add(self, amount: int) -> None:
        self.total += amount
        self.limit.check(self.total, self.place)


_SPLIT = "Split the file, or drop the columns that are not scored"
FILE_BYTES = Limit(2_000_000_000, "bytes in a file, once unpacked", _SPLIT)
ROWS = Limit(5_000_000, "rows in a file", "Split the file, or delete its empty rows")
CELLS = Limit(50_000_000, "cells (rows times columns) in a file", _SPLIT)
TEXT = Limit(5_000_000, "characters in one text", "Cut the text, or look for a missing quotation mark or line break")
NESTING = Limit(100, "levels of nesting", "Flatten what is nested too deeply, or close what was left open")

# The audit searches for the formulas that a table obeys, so its files must be much smaller.
_FEWER = "Put the tables to audit in smaller files of their own"
AUDIT_BYTES = Limit(10_000_000, "bytes in an audited file, once unpacked", _FEWER)
AUDIT_CELLS = Limit(200_000, "cells in an audited file, counting empty and spanned ones", _FEWER)
AUDIT_NUMBERS = Limit(10_000, "numbers in an audited file", _FEWER)
AUDIT_TABLES = Limit(1_000, "tables in an audited file", _FEWER)
AUDIT_ROWS = Limit(1_000, "named rows in an audited table", "Split the table")
AUDIT_COLUMNS = Limit(300, "columns in an audited table", "Split the table, or correct a cell's span")
LATEX = Limit(2_000_000, "characters of LaTeX tables, macros expanded", "Look for a macro that calls itself")
LATEX_ROW = Limit(100_000, "characters in a LaTeX row", "Look for an unclosed brace, or a macro that calls itself")
