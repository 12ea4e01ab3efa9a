"""The steps that the notebooks call: gather outputs, rescore them, and show tables and figures."""

from medeval_lib.display.baseline_plot import baseline_beside_column, baseline_statement
from medeval_lib.display.clinical import clinical_scores
from medeval_lib.display.interval_plot import intervals
from medeval_lib.display.printed import checked, lead_statement, leads, printed_table, scaling, unchecked
from medeval_lib.display.radar import radar
from medeval_lib.display.report import Report
from medeval_lib.display.rescored import accuracies, disagreements, reports, sources, warnings
from medeval_lib.display.reviewed import as_read, beside_baselines, claims, comparisons, findings, leaders
from medeval_lib.display.statements import audit_statement
from medeval_lib.display.worked import worked_answers, worked_score
from medeval_lib.review.beside import with_baselines
from medeval_lib.review.dossier import claims_in, judge_named, metrics_for, pairs, paths
from medeval_lib.review.outputs import own_outputs, public_outputs
from medeval_lib.review.rescoring import rescore
from medeval_lib.review.verdicts import verdicts

__all__ = [
    "Report",
    "accuracies",
    "as_read",
    "audit_statement",
    "baseline_beside_column",
    "baseline_statement",
    "beside_baselines",
    "checked",
    "claims",
    "claims_in",
    "clinical_scores",
    "comparisons",
    "disagreements",
    "findings",
    "intervals",
    "judge_named",
    "lead_statement",
    "leaders",
    "leads",
    "metrics_for",
    "own_outputs",
    "pairs",
    "paths",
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
    "with_baselines",
    "worked_answers",
    "worked_score",
]
