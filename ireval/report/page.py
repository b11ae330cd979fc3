"""Filling the report's template."""

from __future__ import annotations

import base64
import io
import json
from contextlib import suppress
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ireval.comparison import Comparison
from ireval.errors import InputError
from ireval.output.gate import verdict
from ireval.output.grid import Column, Grid, percent
from ireval.output.printable import captioned_once, preview
from ireval.output.readable import as_html
from ireval.output.saving import report_file
from ireval.plots.figures import MAX_PAIRS, comparison_figure, curves_figure
from ireval.report.data import page_data
from ireval.typing import FilePath, TextSource
from ireval.util.keywords import checks_keywords
from ireval.util.tables import (
    having,
)
from ireval.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ROWS = 2000  # of all tables together
MAX_LINES = 40  # in a plot of curves
MAX_ITEMS = 50  # of a setting that is a list


@checks_keywords()
def write_report(
    comparison: Comparison,
    path: FilePath,
    *,
    query_text: TextSource | None = None,
    doc_text: TextSource | None = None,
) -> None:
    """Save a comparison as one HTML page that works offline.

    The runs are read again, for the curves and the rankings.

    Parameters
    ----------
    comparison : Comparison
        From `compare`.
    path : str or path
        The file to write.
    query_text, doc_text : table or dict, optional
        The text to show beside each id.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", baseline="bm25")
    >>> ireval.write_report(comparison, "report.html")
    """
    import jinja2

    analysis, settings = comparison._analysis, comparison.settings
    figures = {}
    if (
        len(having(analysis.tests, measure=analysis.measures[0].name))
        and len(analysis.first) <= MAX_PAIRS
    ):
        figures["Differences and their intervals"] = comparison_figure(comparison, "intervals")
    if len(analysis.systems) <= MAX_LINES:
        with suppress(InputError):  # precision needs one grade for each document, and a level
            figures["Precision and recall"] = curves_figure(list(comparison.curves().values()))
    coverage = Grid.of(comparison._tables()["coverage"], styles={"judged_at_10": percent})
    grids = captioned_once(comparison._grids_with_verdict())
    rows = MAX_ROWS // (len(grids) + 1)
    shown = {key: value for key, value in settings.items() if key != "sha256" and value is not None}
    data = page_data(comparison, query_text, doc_text)
    template = jinja2.Environment(autoescape=True).from_string(_asset("page.html"))
    page = template.render(
        version=__version__,
        tables=[as_html(preview(grid, rows)) for grid in grids],
        notes=comparison.notes,
        verdict=verdict(comparison._requirements) if comparison._requirements else None,
        figures={title: _image(figure) for title, figure in figures.items()},
        coverage=as_html(preview(coverage, rows)),
        settings=as_html(_pairs("setting", "value", shown)),
        hashes=as_html(_pairs("file", "SHA-256", settings["sha256"])) if settings["sha256"] else "",
        has_runs=comparison._study is not None,
        is_whole=data["is_whole"],
        # In a script element, only a < can end the data early.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        script=_asset("page.js"),
        style=_asset("page.css"),
    )
    with report_file(path) as stream:
        stream.write(page.encode(errors="backslashreplace"))


def _asset(name: str) -> str:
    return files("ireval.report").joinpath(name).read_text(encoding="utf-8")


def _pairs(key: str, value: str, entries: dict[str, Any]) -> Grid:
    cells = [_setting_text(each) for each in entries.values()]
    return Grid([Column(key, list(entries)), Column(value, cells)])


def _setting_text(value: object) -> str:
    if not isinstance(value, list):
        return str(value)
    text = ", ".join(map(str, value[:MAX_ITEMS]))
    return f"{text}, ..." if len(value) > MAX_ITEMS else text


def _image(figure: Figure) -> str:
    from matplotlib import rc_context

    picture = io.BytesIO()
    # Text stays text, which the browser draws in any script, and the same input gives the same
    # page.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ireval"}):
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
