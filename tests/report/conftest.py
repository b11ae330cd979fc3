"""The browsers that the report's tests share."""

import shutil

import pytest

import ireval

CHROMIUM_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="package")
def chromium():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens a comparison's report, which must raise no error and ask for no other file."""
    page, problems, requests = chromium.new_page(), [], set()
    page.set_default_timeout(10_000)
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.add(request.url.partition(":")[0]))

    def visit(comparison, address="", **texts):
        ireval.write_report(comparison, tmp_path / "report.html", **texts)
        page.goto((tmp_path / "report.html").as_uri() + address)
        return page

    yield visit
    page.close()
    assert not problems
    assert requests <= {"file", "data"}
