"""`fail_below` and `fail_if_worse` for classifiers."""

from __future__ import annotations

from ireval.classification.comparing.entrants import GIVEN_BY, Entrants
from ireval.classification.measures import Measure
from ireval.errors import InputError, quote
from ireval.output.printable import Requirement, reaching, within_margin
from ireval.util.tables import Frame, having


def limit_requirements(entrants: Entrants, measure: Measure, limit: float) -> list[Requirement]:
    """One for each classifier that has what the measure needs, but the baseline."""
    found = []
    for name, result in entrants.of(measure.needs).items():
        if not entrants.is_baseline(name):
            own = measure.on(result._data)
            found.append(
                reaching(None, name, own.name, result._value(own), limit, own.lower_is_better)
            )
    if not found:
        raise InputError(
            f"a limit on {measure.name} needs {GIVEN_BY[measure.needs]}, besides any baseline's"
        )
    return found


def margin_requirements(
    entrants: Entrants, tests: Frame, measure: Measure, margin: float
) -> list[Requirement]:
    """One for each test of the measure against the baseline."""
    options, (measure, pairs, test, same) = entrants.options, entrants.family(measure)
    if not measure.is_tested:
        raise InputError(f"fail_if_worse needs a measure that is tested, and not {measure.name}")
    if not pairs or not entrants.is_baseline(pairs[0][1]):
        raise InputError(
            f"fail_if_worse on {measure.name} needs {GIVEN_BY[measure.needs]} of the baseline "
            f"{quote(options.baseline)} and of another classifier"
        )
    found = []
    for row in having(tests, measure=measure.name).to_pylist():
        gap, low, high = row["difference"], row["low"], row["high"]
        if (pair := (row["classifier"], row["baseline"])) in same:  # other items may yet differ
            _, _, low, high, *_ = test(*pair)
        bound = high if measure.lower_is_better else -low
        is_significant = row["p_adjusted"] <= options.level
        verdict = within_margin(-measure.sign * gap, margin, options.gate, is_significant, bound)
        names = None, str(row["classifier"]), measure.name, options.gate
        found.append(Requirement(*names, *verdict, baseline=row["baseline"], difference=gap))
    return found
