"""The HTML report, as a file and in browsers."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

import ireval
from ireval.plots import figures
from ireval.plots.canvas import new_figure, style
from ireval.report import data as report_data
from tests.conftest import ROOT

SAMPLE = str(ROOT / "qrels/{set}.txt"), str(ROOT / "runs/{set}/{system}.txt")
SCRIPT = "</script><script>alert(1)</script>"


def synthetic(systems, queries=30, name="s{}".format):
    """Qrels and runs, of which the later systems are better."""
    rng = np.random.default_rng(0)
    grades = rng.integers(4, size=(queries, 12))
    qrels = {query: dict(enumerate(row)) for query, row in enumerate(grades.tolist())}
    runs = {}
    for number in range(systems):
        scores = grades * number / 20 + rng.random(grades.shape)
        runs[name(number)] = dict(enumerate((-scores).argsort().tolist()))
    return qrels, runs


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text())[1])


@pytest.fixture(scope="module")
def sample():
    return ireval.compare(*SAMPLE, ["nDCG@10", "AP", "NumRet"], baseline="bm25", rel=2)


@pytest.fixture(scope="module")
def crowded():
    """Seventeen systems with names of 70 characters, and no baseline."""
    qrels, runs = synthetic(17, name=lambda number: f"{number:_>70}")
    measures = ["nDCG@10", "nDCG@5", "AP", "RR", "P@5", "P@10", "R@5", "Rprec", "Bpref"]
    return ireval.compare({"a": qrels}, runs, measures)


def shown_values(page):
    """The chosen system's value for each query."""
    rows = page.locator("#queries tbody tr").all_inner_texts()
    return dict(row.split()[:2] for row in rows)


def values_of(comparison, query_set, system, measure):
    rows = comparison.per_query.set_index(["query_set", "system", "measure"]).sort_index()
    rows = rows.loc[query_set, system, measure]
    return dict(zip(rows["query_id"], map("{:.4f}".format, rows["value"]), strict=True))


def test_the_report_stays_small_with_7000_queries(tmp_path):
    rng = np.random.default_rng(0)
    qrels = {query: {str(rng.integers(4))} for query in range(7000)}
    runs = {f"s{n}": dict(enumerate(rng.random((7000, 4)).argsort().tolist())) for n in range(17)}
    texts = dict.fromkeys(range(7000), "long text " * 50)
    ireval.write_report(
        ireval.compare({"big": qrels}, runs, baseline="s0"), tmp_path / "r.html", query_text=texts
    )
    assert (tmp_path / "r.html").stat().st_size < 10e6


def test_every_query_opens_or_else_each_pairs_largest_differences(tmp_path, monkeypatch):
    qrels, runs = synthetic(3, queries=60)
    comparison, path = ireval.compare(qrels, runs, "nDCG@10", baseline="s0"), tmp_path / "r.html"

    def opened():
        ireval.write_report(comparison, path)
        queries = data_of(path)["sets"][0]["queries"]
        return {queries["ids"][int(place)] for place in queries["rankings"]}

    assert len(opened()) == 60
    monkeypatch.setattr(report_data, "MAX_LISTED", 180)
    values = comparison.per_query.pivot(index="query_id", columns="system", values="value")
    largest = {(values[a] - values[b]).idxmax() for a in runs for b in runs if a != b}
    assert largest <= opened()
    assert len(opened()) == 6


def test_the_report_names_its_command_and_each_systems_file(command, tmp_path):
    arguments = ["compare", *SAMPLE, "-m", "P@10", "--report", str(tmp_path / "r.html")]
    command(*arguments)
    page = (tmp_path / "r.html").read_text().replace("&#39;", "'")
    assert shlex.split(re.search(r'"command">(.*)</pre>', page)[1]) == ["ireval", *arguments]
    run = ROOT / "runs/news/dense.txt"
    (line,) = [line for line in page.splitlines() if "<b>dense on news</b>" in line]
    assert str(run) in line
    assert hashlib.sha256(run.read_bytes()).hexdigest() in line
    assert "is judged much less" in page
    assert "ireval explain" not in page


def test_rankings_follow_each_sets_level_and_notes_name_no_option(tmp_path):
    comparison = ireval.compare(*SAMPLE, "nDCG@10", rel={"news": 2})
    comparison.notes.append("the ranks disagree. The scores decide; --order rank follows the ranks")
    comparison.notes.append("missing: a, b, ...")
    ireval.write_report(comparison, tmp_path / "r.html")
    assert "<li>missing: a, b, ...</li>" in (tmp_path / "r.html").read_text()
    sets = data_of(tmp_path / "r.html")["sets"]
    levels = {each["name"]: each.get("queries", {}).get("rel") for each in sets}
    assert levels == {"forum": None, "news": 2, "average": None}
    assert "<li>the ranks disagree. The scores decide.</li>" in (tmp_path / "r.html").read_text()


def test_seventeen_curves_have_seventeen_colours():
    assert len({style(series)["color"] for series in range(17)}) == 17


def test_back_restores_the_menus_and_the_tables(visit, sample):
    page = visit(sample, "#set=news&system=dense")
    page.select_option("#set", "forum")
    page.select_option("#measure", "AP(rel=2)")
    page.goto("about:blank")
    for query_set, measure in ("forum", "AP(rel=2)"), ("forum", "nDCG@10"), ("news", "nDCG@10"):
        page.go_back()
        page.get_by_text(f"{measure} of each query of {query_set}").wait_for()
        assert [page.input_value("#set"), page.input_value("#measure")] == [query_set, measure]
        assert shown_values(page) == values_of(sample, query_set, "dense", measure)
    page.select_option("#measure", "NumRet")
    assert all(value.isdigit() for value in shown_values(page).values())
    page.select_option("#set", "average")
    assert page.locator("#per-query").is_hidden()


def test_the_keyboard_sorts_and_opens_rankings(visit, sample):
    page = visit(sample, "#set=news&measure=AP(rel=2)&system=dense")
    page.focus("#sort-value")
    for is_descending in False, True:
        page.keyboard.press("Enter")
        values = list(shown_values(page).values())
        assert values == sorted(values, reverse=is_descending)
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert "AP(rel=2) on news, and the top 10" in page.inner_text("#rankings")
    assert "query=" in page.evaluate("location.hash")
    assert set(page.locator(".grade.relevant").all_inner_texts()) == {"2", "3"}
    assert "1" in page.locator(".grade").all_inner_texts()
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "query=" not in url)
    assert page.evaluate("document.activeElement.id").startswith("open-")


def test_find_puts_an_exact_id_first_and_says_when_nothing_matches(visit):
    page = visit(ireval.compare(*synthetic(2), "AP"))
    page.click("#sort-query")
    page.click("#sort-query")
    page.fill("#find", "2")
    assert list(shown_values(page))[:2] == ["2", "29"]
    page.fill("#find", "tides")
    assert page.inner_text("#found") == "No query matches “tides”."


def test_values_are_rounded_once_and_as_python_rounds(visit):
    values = dict(zip("abcde", [1 / 32, 3 / 32, 0.1234496, 0.12344996, 0.00015], strict=True))
    page = visit(ireval.compare_scores({"only": values}))
    assert shown_values(page) == {query: f"{value:.4f}" for query, value in values.items()}
    assert page.locator("#against").is_hidden()
    assert "difference" not in page.inner_text("#per-query")


def test_the_closer_look_has_the_style_of_the_summary(visit):
    scores = {"old": {"a": 0.2, "b": 0.5, "c": 0.31}, "new": {"a": 0.4, "b": 0.6, "c": 0.7}}
    page = visit(ireval.compare_scores(scores, "AP", baseline="old", percent=True, digits=1))
    assert "new scores 56.7 and old scores 33.7" in page.inner_text("#pair")
    assert "+23.0 (" in page.inner_text("#pair")
    assert "AP is in percent" in page.inner_text("#extent")
    assert shown_values(page) == {"a": "40.0", "b": "60.0", "c": "70.0"}


def test_a_test_that_points_against_the_means_is_not_called_insignificant(visit):
    old = dict.fromkeys(map(str, range(20)), 0.9)
    new = dict.fromkeys(old, 0.91) | {"0": 0.0}
    page = visit(ireval.compare_scores({"old": old, "new": new}, "AP", test="sign"))
    assert "not in the direction of the means" in page.inner_text("#pair")


def test_users_text_stays_text(visit):
    runs = {"old": {"t": ["a"]}, "<i>new": {"t": [SCRIPT, "a"]}}
    page = visit(ireval.compare({"t": {"a": 1}}, runs, "RR"), "#query=t", query_text={"t": SCRIPT})
    assert page.inner_text("#rankings").count(SCRIPT) == 2
    assert all("<i>new" in page.inner_text(part) for part in ("#summary", "#intervals", ".sides"))


def test_sets_with_their_own_levels_and_systems(visit):
    qrels, runs = synthetic(4)
    by_set = {system: {"a": run, "b": run} for system, run in runs.items()}
    del by_set["s3"]["b"]
    comparison = ireval.compare(
        {"a": qrels, "b": qrels},
        by_set,
        "AP",
        rel={"a": 2},
        baseline=["s0", "s1"],
        allow_missing=True,
    )
    page = visit(comparison, "#set=a&system=s3&against=s1")
    assert shown_values(page) == values_of(comparison, "a", "s3", "AP(rel=2)")
    assert "from s1" in page.inner_text("#intervals")
    page.select_option("#set", "b")
    assert page.locator("#system option").all_inner_texts() == ["s0", "s1", "s2"]
    assert shown_values(page) == values_of(comparison, "b", "s2", page.input_value("#measure"))
    page.select_option("#set", "average")
    assert "on average, s2 scores" in page.inner_text("#pair")


def test_the_matrix_shows_each_test_from_both_sides(visit, crowded):
    page = visit(crowded)
    tests = crowded.tests.query("measure == 'nDCG@10'")
    significant = (tests["p_adjusted"] <= 0.05).sum()
    assert page.locator(".matrix .better").count() == significant
    assert page.locator(".matrix .worse").count() == significant
    page.click("#cell-0-16")
    assert f"{0:_>70} is significantly worse than {16:_>70}: -0." in page.inner_text("#pair")


def test_a_phone_shows_numbers_grades_and_legible_plots(visit, crowded):
    page = visit(crowded)
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("#queries td button").first.click()

    def boxes(selector):
        return page.eval_on_selector_all(selector, "a => a.map(e => e.getBoundingClientRect())")

    assert min(box["height"] for box in boxes("figure text")) >= 11
    assert max(box["right"] for box in boxes(".grade, #summary tbody td:first-of-type")) <= 390


def test_on_a_phone_names_stay_in_view_and_wrap_only_between_their_parts(visit):
    qrels, runs = synthetic(3, name="msmarco_distilbert_crossencoder{}".format)
    page = visit(ireval.compare(qrels, runs, "nDCG@10 AP RR P@5 P@10 R@5"))
    page.set_viewport_size({"width": 390, "height": 800})
    assert (
        page.eval_on_selector("#summary", "e => { e.scrollLeft = 999; return e.scrollLeft }") > 99
    )
    on_top = """names => names.map((name) => {
      const { left, top } = name.getBoundingClientRect();
      return document.elementFromPoint(left + 3, top + 3) === name;
    })"""
    assert page.eval_on_selector_all("#summary tbody th:last-of-type", on_top) == [True] * 3
    lines_of_each_part = """names => names.flatMap((name) => [...name.childNodes])
      .filter((node) => /^[a-z]+[_0-9]$/.test(node.data)).map((part) => {
        const range = new Range();
        range.selectNode(part);
        return range.getClientRects().length;
      })"""
    for names in (
        "#summary th",
        ".rows > span",
        "#pairs button",
        "#queries th button",
        "#coverage td",
    ):
        assert set(page.eval_on_selector_all(names, lines_of_each_part)) == {1}


def test_in_print_the_main_table_is_no_smaller_than_its_key(visit, crowded):
    page = visit(crowded)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    size = "e => parseFloat(getComputedStyle(e).fontSize) * e.currentCSSZoom"
    cell, key = (page.eval_on_selector(f"#summary {part}", size) for part in ("td", "small"))
    assert cell >= key
    assert page.locator("#summary table").count() > 1
    assert page.locator("#summary tbody td").count() == 17 * 9
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("#summary table").count() == 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_printing_keeps_every_number(visit, crowded, tmp_path):
    page = visit(crowded)
    numbers = re.findall(r"\d\.\d{4}", page.inner_text("#summary") + page.inner_text("#queries"))
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "r.pdf", "-"], text=True)
    assert len(numbers) >= 17 * 9 + 30 * 3
    assert [number for number in numbers if number not in printed] == []
    assert "query_sets" in printed  # which is folded away on the screen


def test_control_characters_are_spelled_out_all_over_the_page(tmp_path):
    name = "a\x1b[31m\u202eb"
    qrels, run = {name: {name: 1}, "2": {"d": 1}}, {name: [name]}
    runs = {name: run, "other": run}
    comparison = ireval.compare({name: qrels}, runs, "RR", baseline=name, fail_below={"RR": 1})
    ireval.write_report(comparison, path := tmp_path / "report.html", command=name)
    page = path.read_text(encoding="utf-8")
    assert r"<title>2 systems on a\x1b[31m\u202eb</title>" in page
    assert "\x1b" not in page
    assert "\u202e" not in re.sub(r"(?s)<script.*?</script>", "", page)


def test_printing_keeps_a_main_table_that_starts_with_a_section(visit):
    systems = {f"s{number}": {"group": "ab"[number // 2]} for number in range(4)}
    page = visit(ireval.compare(*synthetic(4), "AP", systems=systems))
    cells = page.locator("#summary tbody td").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#summary tbody td").count() == cells > 0
    assert page.locator("#summary th[scope=rowgroup]").all_inner_texts() == ["a", "b"]


def test_the_power_is_not_rounded():
    comparison = ireval.compare(*synthetic(2), "AP", power=0.995)
    assert report_data.PageData(comparison).build(None, None)["power"] == "99.5%"


@pytest.mark.filterwarnings("ignore::ireval.Note")
def test_a_plot_of_each_query_is_not_called_an_estimate():
    qrels, runs = synthetic(2, queries=60)
    people = {query: qrels[query] for query in range(30)}
    ax = new_figure(8, 4).subplots()
    ireval.plots.differences(ireval.compare(people, runs, "P@5", model_qrels=qrels), ax=ax)
    words = " ".join(
        each.get_text() for each in ax.figure.findobj(lambda a: hasattr(a, "get_text"))
    )
    assert "by people's labels" in words
    assert "estimates" not in words


def test_a_plot_says_which_sets_it_leaves_out(monkeypatch):
    monkeypatch.setattr(figures, "MAX_PANELS", 3)
    with pytest.warns(ireval.Note, match="the first 1 of 2 sets"):
        figures.curves_figure([ireval.curves(*synthetic(2))] * 2, "precision-recall")
