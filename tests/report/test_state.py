"""The report's address, history and keyboard, in both browsers, from a file and over HTTP."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

import ireval
from tests.report.browsers import Chromium, running_firefox
from tests.report.test_report import synthetic, values_of

SYSTEMS = ["bm25", "bm25+rm3", "dense v2", "rerank"]
IS_OPEN = "document.querySelector('#rankings').open"
TABLE = "document.querySelector('#queries')"


@pytest.fixture(scope="module")
def comparison():
    """The set `a` has the queries 0 to 39, and `b` has 40 to 59. `b` lacks the last system."""
    qrels, runs = synthetic(4, queries=60, name=SYSTEMS.__getitem__)
    sets = {"a": {q: qrels[q] for q in range(40)}, "b": {q: qrels[q] for q in range(40, 60)}}
    runs = {system: {"a": run, "b": run} for system, run in runs.items()}
    del runs["rerank"]["b"]
    return ireval.compare(sets, runs, "AP", baseline="bm25", allow_missing=True)


@pytest.fixture(scope="module", params=["file", "http"])
def url(request, comparison, tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "report.html"
    ireval.write_report(comparison, path)
    if request.param == "file":
        yield path.as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=path.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{path.name}"
        server.shutdown()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not program:
        pytest.skip("firefox is not installed")
    with running_firefox(program, tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    if request.param == "chromium":
        with request.getfixturevalue("chromium").new_page() as page:
            yield Chromium(page)
    else:
        browser = request.getfixturevalue("firefox")
        browser.go("about:blank")
        yield browser


def rows(browser):
    return dict(row.split()[:2] for row in browser.text("#queries tbody").strip().splitlines())


def pair(browser):
    return browser.value("#system"), browser.value("#against")


def test_back_restores_the_menu_and_the_table(browser, url, comparison):
    browser.go(f"{url}#set=a&system=dense%20v2")
    browser.press_on("#set", "ArrowDown")
    assert rows(browser) == values_of(comparison, "b", "dense v2", "AP")
    browser.back()
    browser.until("document.querySelector('#set').value === 'a'")
    assert rows(browser) == values_of(comparison, "a", "dense v2", "AP")


def test_sort_and_search_are_in_the_address(browser, url):
    browser.go(url)
    browser.press_on("#sort-query", "Enter", "Enter")
    browser.press_on("#find", "3")
    assert browser.evaluate("location.hash").endswith("&sort=-query&find=3")
    browser.reload()
    assert browser.value("#find") == "3"
    assert list(rows(browser))[:3] == ["3", "39", "38"]
    browser.back()  # typing is no step
    browser.until("document.querySelector('#find').value === ''")
    assert list(rows(browser))[:3] == ["0", "1", "2"]


def test_closing_a_query_leaves_no_dead_step(browser, url):
    browser.go(f"{url}#set=a")
    browser.press_on("#set", "ArrowDown")
    for _ in range(2):
        browser.press_on("#queries td button", "Enter")
        assert browser.evaluate(IS_OPEN)
        browser.press("Escape")
        browser.until("!location.hash.includes('query=')")
    assert browser.value("#set") == "b"
    browser.back()
    assert browser.evaluate("location.hash") == "#set=a"


def test_a_linked_query_closes_without_leaving_the_page(browser, url):
    browser.go(f"{url}#query=45")
    assert browser.text("#query") == "Query 45"
    browser.press("Enter")  # on Close
    browser.until("!location.hash.includes('query=')")
    assert browser.value("#set") == "b"


def test_the_arrow_keys_in_one_menu_leave_the_others_alone(browser, url):
    browser.go(f"{url}#system=bm25&against=bm25+rm3")
    assert pair(browser) == ("bm25", "bm25+rm3")
    for system in "dense v2", "rerank":
        browser.press_on("#system", "ArrowDown")
        assert pair(browser) == (system, "bm25+rm3")
    browser.press_on("#set", "ArrowDown", "ArrowUp")  # through a set without the system
    assert pair(browser) == ("rerank", "bm25+rm3")
    browser.press_on("#swap", "Enter")
    browser.reload()
    assert pair(browser) == ("bm25+rm3", "rerank")


def test_a_new_sort_or_system_scrolls_the_table_to_its_top(browser, url):
    browser.go(url)
    for control, key in ("#sort-value", "Enter"), ("#system", "ArrowUp"):
        browser.press_on(control)
        browser.evaluate(f"{TABLE}.scrollTop = 300")
        assert browser.evaluate(f"{TABLE}.scrollTop") == 300
        browser.press(key)
        assert browser.evaluate(f"{TABLE}.scrollTop") == 0


def test_enter_opens_an_exact_id_on_whichever_set_has_it(browser, url):
    browser.go(f"{url}#set=a")
    browser.press_on("#find", "4", "5")
    assert browser.text("#found") == "Query 45 is on b. Enter opens it."
    browser.press("Enter")
    assert browser.evaluate(IS_OPEN)
    assert (browser.text("#query"), browser.value("#set")) == ("Query 45", "b")
    browser.press("Escape")
    browser.until("!location.hash.includes('query=')")
    browser.press_on("#find", "6", "Enter")
    assert not browser.evaluate(IS_OPEN)
    assert browser.text("#found").startswith("No query matches")
