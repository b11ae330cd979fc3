"""`fail_below` for classifiers: the worst value that each measure may have."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ireval.classification.measures.registry import FROM_SCORES, base_and_scope
from ireval.classification.scoring.curves import Curve, OneAgainstRest
from ireval.classification.scoring.probabilities import LOSSES
from ireval.classification.scoring.reports import Report
from ireval.errors import InputError
from ireval.output.printable import Requirement, reaching
from ireval.typing import Limits
from ireval.util.tables import rows_of

LOWER_IS_BETTER = ("FPR", "FP", "FN", *LOSSES)


def limit_requirements(
    reports: Mapping[str, Report],
    curves: Mapping[str, Curve | OneAgainstRest],
    fail_below: Limits | None,
    baselines: Collection[str | None],
) -> list[Requirement]:
    """A requirement for each limit and each classifier that has its measure, but the baseline."""
    requirements = []
    for written, limit in (fail_below or {}).items():
        base = base_and_scope(written)[0]
        results = curves if base in FROM_SCORES else reports
        gated = {name: result for name, result in results.items() if name not in baselines}
        if not gated:
            needs = "scores (--score)" if base in FROM_SCORES else "predicted labels (--predicted)"
            raise InputError(f"a limit on {written} needs {needs}, besides any baseline's")
        for name, result in gated.items():
            value = _value(result, written)
            requirements.append(
                reaching(None, name, written, value, float(limit), base in LOWER_IS_BETTER)
            )
    return requirements


def _value(result: Report | Curve | OneAgainstRest, written: str) -> float:
    if isinstance(result, Report):
        return result[written]
    base, scope = base_and_scope(written)
    values = dict(rows_of(result._tables()["measures"], "measure", "value"))
    name = f"{base}({scope or result._scope})"
    if name not in values:
        raise InputError(f"these scores give no {name}")
    return float(values[name])
