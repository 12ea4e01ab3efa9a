"""The steps that the notebooks call: gather outputs, rescore them, and show tables and figures."""

from medeval_lib.display.bars import bars
from medeval_lib.display.baseline_plot import baseline_beside_column, baseline_statement
from medeval_lib.display.clinical import clinical_scores
from medeval_lib.display.interval_plot import intervals
from medeval_lib.display.lesion_plot import lesion_types
from medeval_lib.display.printed import added_tables, printed_table, related_table, scaling
from medeval_lib.display.profiles import by_finding, diversity, lengths
from medeval_lib.display.radar import radar
from medeval_lib.display.report import Report
from medeval_lib.display.rescored import accuracies, disagreements, reports, sources, warnings
from medeval_lib.display.reviewed import as_read, beside_baselines, claims, comparisons, findings, leaders
from medeval_lib.display.scored import scores, shift
from medeval_lib.display.standings import gains, lead_statement, leads, quotations, text_claims
from medeval_lib.display.statements import audit_statement, best_baseline_statement
from medeval_lib.display.verdicts import checked, unchecked
from medeval_lib.display.worked import stepwise, worked_answers, worked_items, worked_score, worked_tokens
from medeval_lib.metrics.judged.lesions import lesion_records
from medeval_lib.review.beside import with_baselines
from medeval_lib.review.breakdowns import r2gen_steps
from medeval_lib.review.dossier import claims_in, judge_named, metrics_for, pairs, paths
from medeval_lib.review.outputs import own_outputs, public_outputs
from medeval_lib.review.rescoring import rescore
from medeval_lib.review.verdicts import verdicts

__all__ = [
    "Report",
    "accuracies",
    "added_tables",
    "as_read",
    "audit_statement",
    "bars",
    "baseline_beside_column",
    "baseline_statement",
    "beside_baselines",
    "best_baseline_statement",
    "by_finding",
    "checked",
    "claims",
    "claims_in",
    "clinical_scores",
    "comparisons",
    "disagreements",
    "diversity",
    "findings",
    "gains",
    "intervals",
    "judge_named",
    "lead_statement",
    "leaders",
    "leads",
    "lengths",
    "lesion_records",
    "lesion_types",
    "metrics_for",
    "own_outputs",
    "pairs",
    "paths",
    "printed_table",
    "public_outputs",
    "quotations",
    "r2gen_steps",
    "radar",
    "related_table",
    "reports",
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
    "worked_answers",
    "worked_items",
    "worked_score",
    "worked_tokens",
]
