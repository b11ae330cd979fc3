"""Every table takes digits and percent, and a figure is in the unit of its measure."""

import pytest

import ireval
from ireval import classification, raters
from tests.conftest import ROOT

QRELS = {"1": {"a": 1}, "2": {"a": 1}, "3": {"a": 1}}
RUNS = {
    "old": {"1": ["a"], "2": ["b", "a"], "3": ["b", "c", "a"]},
    "new": {"1": ["a"], "2": ["a"], "3": ["b", "a"]},
}


def words(result, **style):
    return " ".join(result.styled(**style).render("markdown").replace("*", "").split())


def test_only_shares_are_scaled():
    results = ireval.evaluate_all(QRELS, RUNS, ["RR", "DCG", "NumRet"])
    assert "| old | 61.11 | 0.7103 | 6 |" in words(results, percent=True)
    assert "| old | 0.6 | 0.7 | 6 |" in words(results, digits=1)
    assert "in percent" in words(results, percent=True)
    assert "in percent" not in str(results)
    assert results.styled(percent=True, digits=1).render("csv") == results.render("csv")


def test_a_measure_of_the_user_is_a_share_only_if_its_values_could_be():
    scores = {
        name: {query: {"right": value / 4, "ms": 100.0 * value} for query, value in own.items()}
        for name, own in {"a": {"1": 1, "2": 2}, "b": {"1": 2, "2": 4}}.items()
    }
    printed = words(ireval.compare_scores(scores), percent=True)
    assert "| a | a | 37.50 |" in printed
    assert "| 150.0000 |" in printed


def test_each_row_of_a_long_table_has_its_own_unit():
    report = classification.evaluate([1, 1, 0, 0], [1, 0, 0, 0], measures=["recall", "MCC", "TP"])
    printed = words(report, percent=True)
    assert "| recall(class=1) | 50.00 | 9.45 to 90.55 |" in printed
    assert "| MCC | 0.5774 |" in printed
    assert "| TP(class=1) | 1 |" in printed


def test_sentences_use_the_unit_of_the_table():
    options = {"baseline": "new", "fail_if_worse": 0.1, "fail_below": {"RR": 0.7}, "detect": 0.05}
    comparison = ireval.compare(QRELS, RUNS, "RR", **options).styled(percent=True)
    assert comparison.failures == [
        "old on qrels: RR is worse than new's (-22.22), past the margin of 10",
        "old on qrels: RR is 61.1111, and must be at least 70",
    ]
    assert "a difference of 5," in words(comparison)


def test_a_baseline_may_have_braces_in_its_name():
    runs = {"{old}": RUNS["new"], "new": RUNS["old"]}
    (failure,) = ireval.compare(QRELS, runs, "RR", baseline="{old}", fail_if_worse=0).failures
    assert "than {old}'s" in failure


def test_percent_without_a_share_is_not_ignored():
    with pytest.warns(ireval.Note, match="percent has no effect"):
        str(ireval.evaluate(QRELS, RUNS["old"], "DCG").styled(percent=True))


def test_changed_verdicts_are_in_the_unit_of_their_measure():
    qrels, runs = ROOT / "qrels/news.txt", ROOT / "runs/news/*.txt"
    judges = raters.compare_qrels([qrels, ROOT / "docs/sample/news-second-judge.txt"], runs, "AP")
    assert f"{100 * judges.changes['difference'][0]:+.1f} |" in words(
        judges, percent=True, digits=1
    )


@pytest.mark.parametrize("depth", [None, 2])
def test_a_printed_table_in_percent_is_not_read_as_shares(tmp_path, depth):
    results = ireval.evaluate_all(QRELS, RUNS, "RR", depth=depth).styled(percent=True)
    results.save(path := tmp_path / "scores.txt", details=True)
    with pytest.raises(ireval.InputError, match="in percent"):
        ireval.compare_scores(path)


def test_an_interval_has_the_unit_of_the_figure_before_it():
    votes = ["AAA", "ABA", "BBB", "BBA", "AAA", "BBB"]
    summary = raters.summarise(list(map(list, votes)), "raters")
    assert "| 75.00 | 28.48 to 95.76 | 0.5263 |" in words(summary, percent=True)


def test_a_value_just_short_of_its_limit_does_not_look_equal_to_it():
    result = ireval.evaluate_all(
        {"q": {"d": 1}}, {"a": {"q": ["x", "y", "d"]}}, "RR", fail_below={"RR": 0.3333334}
    )
    assert result.failures[0].endswith("is 0.333333333333, and must be at least 0.3333334")


def test_an_infinite_setting_leaves_valid_json():
    runs = {"a": {"q": ["d"], "r": ["d"]}, "b": {"q": ["d"], "r": ["x", "d"]}}
    qrels = {"q": {"d": 1}, "r": {"d": 1}}
    result = ireval.compare(qrels, runs, "RR", baseline="a", fail_if_worse=float("inf"))
    assert "Infinity" not in result.render("json")
