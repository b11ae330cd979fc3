"""A model's values corrected by people's: against a plain loop, and on TREC's judgments."""

import math
import statistics

import numpy as np
import pytest
from scipy import stats

import ireval
from ireval.errors import InputError
from ireval.stats import batches
from ireval.stats.means import difference_interval, mean_interval
from ireval.stats.observations import Observations, average
from ireval.stats.paired import Procedure
from ireval.stats.prediction import corrected, more_needed, worth

PAIR = np.array([1]), np.array([0])


def synthetic(seed=0, judged=20, queries=200):
    """Three systems. The model is lenient, and has the last one backwards."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(0.2, 0.7, (3, queries))
    model = truth + rng.uniform(0, 0.25, truth.shape)
    model[2] = 1 - model[2]
    shared = rng.choice(queries, judged, replace=False)
    return truth[:, shared], model, shared


def observed(values, model, shared):
    return Observations(values, model=model, shared=shared)


def plain_loop(people, model, shared):
    n, x = len(shared), [model[place] for place in shared]
    slope = max(statistics.linear_regression(x, people).slope, 0)
    intercept = statistics.mean(people) - slope * statistics.mean(x)
    residual = sum((y - intercept - slope * own) ** 2 for own, y in zip(x, people, strict=True))
    leverage = (statistics.mean(model) - statistics.mean(x)) ** 2 / statistics.variance(x) / (n - 1)
    variance = residual / (n - 2) * (1 / n + leverage)
    variance += slope**2 * statistics.variance(model) / len(model)
    return intercept + slope * statistics.mean(model), variance, n - 2


def test_the_estimate_and_its_worth_are_those_of_a_plain_loop():
    values, model, shared = synthetic()
    expected = np.array([plain_loop(*rows, shared) for rows in zip(values, model, strict=True)]).T
    assert np.array(corrected(values, model, shared)) == pytest.approx(expected)
    assert worth(values, model, shared) == pytest.approx(values.var(axis=1, ddof=1) / expected[1])


def test_a_difference_is_tested_on_its_own_line():
    values, model, shared = synthetic()
    mean, variance, degrees = plain_loop(values[1] - values[0], model[1] - model[0], shared)
    found = Procedure().compare([observed(values, model, shared)], *PAIR)
    error = math.sqrt(variance)
    assert found["p"][0] == pytest.approx(2 * stats.t.sf(abs(mean) / error, degrees))
    ends = stats.t.interval(0.95, degrees, mean, error)
    assert (found["low"][0], found["high"][0]) == pytest.approx(ends)


def test_the_direction_is_that_of_the_corrected_difference():
    model = np.array([[0.5] * 40, [0.4, 0.45, 0.5, 0.52] + [0.9] * 36])
    found = Procedure().compare([observed(model[:, :4], model, np.arange(4))], *PAIR)
    assert found["losses"][0] > found["wins"][0]
    assert found["direction"][0] == 1


def test_a_line_that_leaves_the_range_is_held_inside_it_and_its_interval():
    model = np.array([[0.1, 0.2, 0.3, 0.35] + [0.95] * 40])
    own = observed(np.array([[0.1, 0.5, 0.8, 1.0]]), model, np.arange(4))
    low, high = mean_interval([own], 0.05, (0, 1))
    assert 0 <= low[0] < own.estimate().mean[0] == high[0] == 1


def test_a_model_that_never_varies_changes_no_mean():
    values, model, shared = synthetic()
    found = corrected(values, np.full_like(model, 0.1), shared)
    assert found.mean == pytest.approx(values.mean(axis=1))


def test_sets_are_averaged_and_batches_change_nothing():
    sets = [observed(*synthetic(0)), observed(*synthetic(1))]
    sets.append(observed(sets[0].values / 2, sets[0].model / 3, sets[0].shared))
    assert average(sets).mean == pytest.approx(np.mean([s.estimate().mean for s in sets], axis=0))
    tested = batches.tests_of([batches.Case([s], (0, 1)) for s in sets], Procedure(), *PAIR)
    for own, found in zip(sets, tested, strict=True):
        for name, expected in Procedure().compare([own], *PAIR).items():
            assert found[name] == pytest.approx(expected)


def test_judging_as_many_more_as_needed_gives_the_wanted_width():
    widths = []
    for seed in range(100):
        truth, model, order = synthetic(seed, judged=1000, queries=1000)
        size = 30 + int(more_needed(truth[:, :30], model, order[:30], 0.017, 0.05)[0])
        low, high = corrected(truth[:, :size], model, order[:size]).interval(0.05)
        widths.append((high[0] - low[0]) / 2)
    assert np.median(widths) == pytest.approx(0.017, rel=0.05)
    assert more_needed(*synthetic(), 0.5, 0.05).tolist() == [0] * 3
    assert more_needed(*synthetic(), 0.001, 0.05).tolist() == [math.inf] * 3


def test_what_cannot_be_corrected_is_refused():
    values, model, shared = synthetic()
    with pytest.raises(InputError, match="at least 3 queries"):
        corrected(*synthetic(judged=2))
    with pytest.raises(InputError, match="weights or clusters"):
        Observations(values, np.ones(20), model=model, shared=shared)
    with pytest.raises(InputError, match="cannot take model labels"):
        Procedure("sign").compare([observed(values, model, shared)], *PAIR)


def trec_values(folder, judge, measure):
    """A row for each system, bm25 first, and a column for each query of dl19 and dl20."""
    years = []
    for year in "dl19", "dl20":
        runs = (folder / "runs" / year).iterdir()
        runs = sorted(runs, key=lambda path: (path.name != "bm25.txt.gz", path.name))
        queries = sorted(
            {
                line.split()[0]
                for line in (folder / "qrels" / f"{year}.txt").read_text().splitlines()
            }
        )
        rows = []
        for run in runs:
            result = ireval.evaluate(folder / judge / f"{year}.txt", run, measure)
            rows.append(result.per_query.loc[queries, measure])
        years.append(rows)
    return np.hstack(years)


def simulate(people, model, trials=1000):
    """The coverage, and the width against people's alone, of means and differences from bm25."""
    rng, shared = np.random.default_rng(0), np.arange(30)
    pairs = np.arange(1, len(people)), np.zeros(len(people) - 1, dtype=int)
    means = people.mean(axis=1)
    truths = {"means": means, "differences": means[1:] - means[0]}

    def intervals(own):
        return {
            "means": mean_interval([own], 0.05, (0, 1)),
            "differences": difference_interval([own.differences(*pairs)], 0.05, (0, 1)),
        }

    outcomes = {name: [] for name in truths}
    for _ in range(trials):
        drawn = rng.integers(people.shape[1], size=300)
        judged = people[:, drawn[shared]]
        alone = intervals(Observations(judged))
        for name, (low, high) in intervals(observed(judged, model[:, drawn], shared)).items():
            covers = (low <= truths[name]) & (truths[name] <= high)
            outcomes[name].append([covers, high - low, alone[name][1] - alone[name][0]])
    averages = {name: np.mean(own, axis=(0, 2)) for name, own in outcomes.items()}
    return {name: (covers, width / alone) for name, (covers, width, alone) in averages.items()}


@pytest.mark.parametrize("measure", ["nDCG@10", "P(rel=2)@10"])
def test_intervals_hold_the_assessors_values_on_trec_dl(data, measure, tmp_path):
    folder = data / "trec-dl"
    people, model = (trec_values(folder, judge, measure) for judge in ("qrels", "model-qrels"))
    found = simulate(people, model)
    assert all(0.93 <= coverage <= 0.97 for coverage, _ in found.values()), found
    if measure == "nDCG@10":
        assert found["differences"][1] <= 0.75

    # The same pairs, with grades at random.
    rng = np.random.default_rng(0)
    for path in (folder / "model-qrels").iterdir():
        pairs = [line.rsplit(maxsplit=1)[0] for line in path.read_text().splitlines()]
        (tmp_path / path.name).write_text("".join(f"{pair} {rng.integers(4)}\n" for pair in pairs))
    random = trec_values(folder, tmp_path, measure)
    found = simulate(people, random)
    assert all(0.93 <= coverage <= 0.97 and width <= 1.1 for coverage, width in found.values()), (
        found
    )
