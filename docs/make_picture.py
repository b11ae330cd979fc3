"""Make docs/report.png, the first screen of the report on the sample. Run it from the root."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import ireval

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def main() -> None:
    comparison = ireval.compare(
        "qrels/{set}.txt",
        "runs/{set}/{system}.txt",
        ["nDCG@10", "P@10"],
        baseline="bm25",
        fail_if_worse=0.01,
    )
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        ireval.write_report(comparison, report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 900}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        bottom = page.evaluate("document.querySelector('#power').getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": 1280, "height": bottom + 20}
        page.screenshot(path="docs/report.png", clip=clip)


if __name__ == "__main__":
    main()
