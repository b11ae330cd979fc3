"""Score, compare and explain search runs, classifiers and raters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ireval.errors import InputError, Note

__version__ = "0.3.0"

if TYPE_CHECKING:
    import ireval.classification as classification
    import ireval.plots as plots
    import ireval.raters as raters
    import ireval.trec_eval as trec_eval
    from ireval.checking import Check, Problem, check
    from ireval.comparison import Comparison, compare, compare_scores
    from ireval.data import Qrels, Run
    from ireval.explanation import Explanation, explain
    from ireval.fusion import Candidates, fuse, fuse_all, fusion_method
    from ireval.loaders import read_qrels, read_run, read_runs
    from ireval.measures import measure
    from ireval.plans import run_plan
    from ireval.ranking import Documents, Ranking
    from ireval.report import write_report
    from ireval.similarity import Overlap, overlap
    from ireval.study import (
        Evaluator,
        Result,
        Results,
        ResultsBySet,
        curves,
        evaluate,
        evaluate_all,
    )
    from ireval.tuning import Selection, Tuned, select, select_scores, tune_fusion

__all__ = [
    "Candidates",
    "Check",
    "Comparison",
    "Documents",
    "Evaluator",
    "Explanation",
    "InputError",
    "Note",
    "Overlap",
    "Problem",
    "Qrels",
    "Ranking",
    "Result",
    "Results",
    "ResultsBySet",
    "Run",
    "Selection",
    "Tuned",
    "__version__",
    "check",
    "classification",
    "compare",
    "compare_scores",
    "curves",
    "evaluate",
    "evaluate_all",
    "explain",
    "fuse",
    "fuse_all",
    "fusion_method",
    "measure",
    "overlap",
    "plots",
    "raters",
    "read_qrels",
    "read_run",
    "read_runs",
    "run_plan",
    "select",
    "select_scores",
    "trec_eval",
    "tune_fusion",
    "write_report",
]

# Each name is imported when it is first used, which keeps `import ireval` and `--help` quick.
_HOMES = {
    "checking": ["Check", "Problem", "check"],
    "comparison": ["Comparison", "compare", "compare_scores"],
    "plans": ["run_plan"],
    "study": [
        "Evaluator",
        "Result",
        "Results",
        "ResultsBySet",
        "curves",
        "evaluate",
        "evaluate_all",
    ],
    "explanation": ["Explanation", "explain"],
    "fusion": ["Candidates", "fuse", "fuse_all", "fusion_method"],
    "data": ["Qrels", "Run"],
    "loaders": ["read_qrels", "read_run", "read_runs"],
    "measures": ["measure"],
    "ranking": ["Documents", "Ranking"],
    "report": ["write_report"],
    "tuning": ["Selection", "Tuned", "select", "select_scores", "tune_fusion"],
    "similarity": ["Overlap", "overlap"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'ireval' has no attribute {name!r}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"ireval.{home}"), name)
        return import_module(f"ireval.{name}")


def __dir__() -> list[str]:
    return __all__
