"""The steps that the notebooks call: gather outputs, rescore them, and show tables and figures."""

from medeval_lib.auditing.as_read import as_read
from medeval_lib.auditing.reporting import audit_statement, findings
from medeval_lib.judges.lesions import lesion_records
from medeval_lib.notebook.arguments import check_parameters, judge_named, pairs, paths
from medeval_lib.notebook.released import (
    accuracies,
    bars,
    baseline_beside_column,
    baseline_statement,
    best_baseline_statement,
    by_finding,
    clinical_scores,
    diversity,
    gains,
    intervals,
    lead_statement,
    leads,
    lengths,
    lesion_types,
    quotations,
    related_table,
    reports,
    scores,
    shift,
    sources,
    stepwise,
    text_claims,
    worked_answers,
    worked_items,
    worked_score,
    worked_tokens,
)
from medeval_lib.notebook.reviewing import claims_in, metrics_for
from medeval_lib.notebook.steps import disagreements, leaders
from medeval_lib.papers.outputs import own_outputs, public_outputs
from medeval_lib.papers.printed_frames import literature
from medeval_lib.papers.rescore import rescore
from medeval_lib.papers.rivals import with_baselines
from medeval_lib.papers.verdicts import verdicts
from medeval_lib.predicting.next_command import command_to_check
from medeval_lib.predicting.planning import plan_rerun
from medeval_lib.predicting.rerun import rerun
from medeval_lib.protocols.r2gen import r2gen_steps
from medeval_lib.report.agreements import agreement_plot, agreement_table
from medeval_lib.report.figure import STYLE
from medeval_lib.report.interval_plot import interval_plot
from medeval_lib.report.interval_table import with_intervals
from medeval_lib.report.printed_tables import added_tables, printed_table, scaling
from medeval_lib.report.radar import radar
from medeval_lib.report.reply_tables import warnings
from medeval_lib.report.report import Report
from medeval_lib.report.review_tables import beside_baselines, claims, comparisons
from medeval_lib.report.verdict_tables import checked, unchecked

__all__ = [
    "STYLE",
    "Report",
    "accuracies",
    "added_tables",
    "agreement_plot",
    "agreement_table",
    "as_read",
    "audit_statement",
    "bars",
    "baseline_beside_column",
    "baseline_statement",
    "beside_baselines",
    "best_baseline_statement",
    "by_finding",
    "check_parameters",
    "checked",
    "claims",
    "claims_in",
    "clinical_scores",
    "command_to_check",
    "comparisons",
    "disagreements",
    "diversity",
    "findings",
    "gains",
    "interval_plot",
    "intervals",
    "judge_named",
    "lead_statement",
    "leaders",
    "leads",
    "lengths",
    "lesion_records",
    "lesion_types",
    "literature",
    "metrics_for",
    "own_outputs",
    "pairs",
    "paths",
    "plan_rerun",
    "printed_table",
    "public_outputs",
    "quotations",
    "r2gen_steps",
    "radar",
    "related_table",
    "reports",
    "rerun",
    "rescore",
    "scaling",
    "scores",
    "shift",
    "sources",
    "stepwise",
    "text_claims",
    "unchecked",
    "verdicts",
    "warnings",
    "with_baselines",
    "with_intervals",
    "worked_answers",
    "worked_items",
    "worked_score",
    "worked_tokens",
]
