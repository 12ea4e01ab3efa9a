"""Reproduce and check the evaluation tables of medical vision-language papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from medeval_lib.errors import InputError
from medeval_lib.version import __version__

if TYPE_CHECKING:
    from medeval_lib.metrics.judged.judge import Judge
    from medeval_lib.metrics.registry import list_metrics
    from medeval_lib.models.batch_map import cluster
    from medeval_lib.models.model import Model
    from medeval_lib.models.predicting import predict
    from medeval_lib.papers.loading import paper
    from medeval_lib.review.attaching import attach
    from medeval_lib.review.auditing.audit import audit
    from medeval_lib.review.blind import baselines
    from medeval_lib.review.checking import check
    from medeval_lib.review.comparing import compare
    from medeval_lib.review.labelled import label
    from medeval_lib.review.scoring import score
    from medeval_lib.runs.catalogue import fetch
    from medeval_lib.runs.reading import read
    from medeval_lib.runs.run import Run

__all__ = [
    "InputError",
    "Judge",
    "Model",
    "Run",
    "__version__",
    "attach",
    "audit",
    "baselines",
    "check",
    "cluster",
    "compare",
    "fetch",
    "label",
    "list_metrics",
    "paper",
    "predict",
    "read",
    "score",
]

# Loaded on first use, so that `medeval --help` does not wait for numpy.
_HOMES = {
    "Judge": "metrics.judged.judge",
    "Model": "models.model",
    "Run": "runs.run",
    "attach": "review.attaching",
    "audit": "review.auditing.audit",
    "baselines": "review.blind",
    "check": "review.checking",
    "cluster": "models.batch_map",
    "compare": "review.comparing",
    "fetch": "runs.catalogue",
    "label": "review.labelled",
    "list_metrics": "metrics.registry",
    "paper": "papers.loading",
    "predict": "models.predicting",
    "read": "runs.reading",
    "score": "review.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
