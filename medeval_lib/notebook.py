"""The steps that the paper notebooks call: gather outputs, rescore them, and show tables and figures."""

from medeval_lib.display.interval_plot import intervals
from medeval_lib.display.printed import checked, lead_statement, leads, printed_table, scaling, unchecked
from medeval_lib.display.radar import radar
from medeval_lib.display.report import Report
from medeval_lib.display.rescored import accuracies, disagreements, reports, sources, warnings
from medeval_lib.display.worked import worked_answers, worked_score
from medeval_lib.review.outputs import own_outputs, public_outputs
from medeval_lib.review.rescoring import rescore
from medeval_lib.review.verdicts import verdicts

__all__ = [
    "Report",
    "accuracies",
    "checked",
    "disagreements",
    "intervals",
    "lead_statement",
    "leads",
    "own_outputs",
    "printed_table",
    "public_outputs",
    "radar",
    "reports",
    "rescore",
    "scaling",
    "sources",
    "unchecked",
    "verdicts",
    "warnings",
    "worked_answers",
    "worked_score",
]
