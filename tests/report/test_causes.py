"""Finding a cause in the report: the gate, groups, weights, and whose labels a figure is by."""

import numpy as np
import pytest

import ireval
from ireval.report import data as report_data
from tests.report.test_report import data_of, shown_values, synthetic, values_of

QUERIES = 300
WEIGHTS = {query: 1 + query**2 % 97 for query in range(QUERIES)}
GROUPS = {f"g{group}": list(range(group, QUERIES, 25)) for group in range(25)}


@pytest.fixture(scope="module")
def shop():
    """Of 25 groups, s2 finds nothing relevant on g7."""
    qrels, runs = synthetic(3, QUERIES)
    runs["s2"] |= {query: ["unjudged"] for query in GROUPS["g7"]}
    options = {"groups": GROUPS, "weights": WEIGHTS, "fail_if_worse": 0.05}
    return ireval.compare(qrels, runs, "nDCG@10 AP", baseline="s0", **options)


def column(page, key):
    place = page.eval_on_selector(f"#sort-{key}", "e => e.parentElement.cellIndex")
    return page.locator(f"#queries td:nth-child({place + 1})").all_inner_texts()


def effects(comparison, query_set, system):
    rows = comparison.per_query.query("query_set == @query_set and measure == 'nDCG@10'")
    values = rows.pivot(index="query_id", columns="system", values="value")
    weights = np.array([WEIGHTS[int(query)] for query in values.index])
    return (values[system] - values["s0"]) * weights / weights.sum()


def test_the_first_screen_has_each_verdict_and_leads_to_the_cause(visit, shop):
    page = visit(shop)
    lines = page.locator("#gate > p").all_inner_texts()
    assert lines == shop.render().splitlines()[:2]
    assert [line.split(":")[0] for line in lines] == ["s1 passed", "s2 failed"]
    assert page.locator("#gate").bounding_box()["y"] < 100
    page.click("#gate summary")
    page.click("#gate a:has-text('on g7')")
    page.get_by_text("of each query of g7").wait_for()
    assert page.input_value("#system") == "s2"
    assert "This measure failed the gate here: nDCG@10 is worse" in page.inner_text("#required")


def test_any_group_shows_its_wins_losses_and_effective_queries(visit, shop):
    page = visit(shop, "#system=s1")
    assert set(page.locator("#set option").all_inner_texts()) == {"all", *GROUPS, "average"}
    page.select_option("#set", "g21")
    assert shown_values(page) == values_of(shop, "g21", "s1", "nDCG@10")
    test = shop.tests.query("query_set == 'g21' and system == 's1'").iloc[0]
    weights = np.array([WEIGHTS[query] for query in GROUPS["g21"]])
    assert test.wins != test.losses
    assert page.inner_text("#extent") == (
        f"g21: 12 queries, weighted (effectively {weights.sum() ** 2 / (weights @ weights):.1f}). "
        f"s1 wins on {test.wins}, ties on {test.ties} and loses on {test.losses}."
    )
    page.click("#swap")
    assert f"s0 wins on {test.losses}," in page.inner_text("#extent")


@pytest.mark.parametrize("query_set", ["all", "g3"])
def test_the_queries_come_in_the_order_of_their_effect(visit, shop, query_set):
    page = visit(shop, f"#set={query_set}&system=s2")
    expected = effects(shop, query_set, "s2").sort_values()[:200]
    assert column(page, "query")[:3] == list(expected.index[:3])
    assert list(map(float, column(page, "effect"))) == pytest.approx(list(expected), abs=5e-5)


def test_one_systems_effects_are_measured_from_its_mean(visit):
    page = visit(ireval.compare_scores({"only": {"a": 0.0, "b": 1.0}}, weights={"a": 1, "b": 3}))
    assert column(page, "effect") == ["-0.1875", "+0.1875"]


def test_groups_and_weights_sort(visit, shop):
    page = visit(shop, "#sort=-weight")
    heaviest = sorted(WEIGHTS.values(), reverse=True)[:200]
    assert list(map(int, column(page, "weight"))) == heaviest
    assert [WEIGHTS[int(query)] for query in column(page, "query")] == heaviest
    page.click("#sort-group")
    assert column(page, "group")[:36] == ["g0"] * 12 + ["g1"] * 12 + ["g2"] * 12
    assert set(map(int, column(page, "query")[:12])) == set(GROUPS["g0"])


def test_the_queries_with_most_effect_open_and_the_page_says_so(visit, shop, monkeypatch):
    monkeypatch.setattr(report_data, "MAX_LISTED", 30 * 150)
    page = visit(shop, "#system=s2")
    opening = set(page.locator("#queries td button").all_inner_texts())
    assert set(effects(shop, "all", "s2").nsmallest(5).index) <= opening
    assert "Only 150 of the 300 queries have their rankings" in page.inner_text("#left-out")
    page.fill("#find", min(set(column(page, "query")) - opening))
    page.keyboard.press("Enter")
    assert "rankings were left out" in page.inner_text("#rankings")
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "query=" not in url)
    page.fill("#find", "")
    for group in GROUPS:
        page.select_option("#set", group)
        assert page.locator("#queries td button").count() > 0


def test_the_queries_with_most_effect_keep_their_text(visit, shop, monkeypatch):
    monkeypatch.setattr(report_data, "MAX_TEXT", 1500)
    page = visit(shop, "#system=s2", query_text=dict.fromkeys(WEIGHTS, "検索" * 5))
    assert column(page, "text")[0] == "検索" * 5
    assert page.inner_text("#left-out").startswith("Only 100 have their text")


def test_a_measure_without_room_for_its_values_keeps_its_tests(visit, shop, monkeypatch):
    monkeypatch.setattr(report_data, "MAX_VALUES", 5000)
    page = visit(shop, "#set=g7&measure=AP&system=s2")
    assert "loses on 12" in page.inner_text("#extent")
    assert page.locator("#per-query").is_hidden()
    assert page.locator("#no-values").is_visible()


def test_groups_hold_no_second_copy_of_the_queries(tmp_path):
    qrels, runs = synthetic(2, 5000)
    groups = {f"g{group}": list(range(group, 5000, 25)) for group in range(25)}
    sizes = []
    for options in {}, {"groups": groups}:
        ireval.write_report(ireval.compare(qrels, runs, "AP", **options), tmp_path / "r.html")
        sizes.append((tmp_path / "r.html").stat().st_size)
    assert len(data_of(tmp_path / "r.html")["sets"]) == 27
    assert sizes[1] < 1.2 * sizes[0]


def test_with_a_models_labels_every_part_says_whose_figures_it_has(visit):
    qrels, runs = synthetic(2, 90)
    people = {query: qrels[query] for query in range(0, 90, 3)}
    groups = {"even": list(range(0, 90, 2)), "odd": list(range(1, 90, 2))}
    options = {"model_qrels": qrels, "groups": groups, "fail_if_worse": 0.1}
    comparison = ireval.compare(people, runs, "AP", baseline="s0", **options)
    page = visit(comparison, "#set=odd&query=3")
    assert shown_values(page) == values_of(comparison, "odd", "s1", "AP")
    for part in "#gate", "main > .source", "#intervals", "#pair", "#pairs", "#curves":
        assert "estimate" in page.inner_text(part)
    for part in "#extent", "#pairs", "#per-query", "#coverage", "#rankings":
        assert "people's" in page.inner_text(part)


def test_without_a_models_labels_nothing_is_corrected_or_an_estimate(visit, shop):
    page = visit(shop)
    text = page.inner_text("main") + "".join(page.locator(".grid").all_text_contents())
    assert "not adjusted" in text
    for word in "corrected", "after correction", "estimate", "people":
        assert word not in text


def test_chunks_show_their_evidence_marked_and_their_curve(visit):
    oak = "The <b>oak</b> bears acorns in autumn."
    runs = {"old": {"q": ["An elm."]}, "new": {"q": ["An elm.", f"<i>Trees. {oak}"]}}
    page = visit(ireval.compare({"q": [oak]}, runs, match="text"), "#system=new&query=q")
    assert page.locator("#rankings mark").all_inner_texts() == [oak, oak]
    assert "<i>Trees." in page.inner_text("#rankings ol >> nth=0")
    assert "by characters retrieved" in page.text_content("#curves")
