"""Filling the report's template."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from importlib.resources import files
from urllib.parse import quote, urlencode

from ireval import __version__
from ireval.comparison import Comparison
from ireval.comparison.detail_tables import agreement_grid, summary_grid
from ireval.comparison.main_table import method
from ireval.errors import count
from ireval.options import checks_keywords
from ireval.options.scoring import conditions
from ireval.output.escapes import for_terminal
from ireval.output.grid import Grid
from ireval.output.printable import Requirement, headlines, of_interest, preview, verdict
from ireval.output.readable import as_html
from ireval.output.saving import protect_data, whole_file
from ireval.report.data import PageData
from ireval.sources.files import File
from ireval.study.results import spread_grids
from ireval.typing import FilePath, TextSource

MAX_ROWS = 300  # of a table
MAX_ITEMS = 50  # of a setting that is a list
SCRIPTS = ("elements", "address", "plots", "pairs", "queries", "rankings", "print", "page")


@checks_keywords()
def write_report(
    comparison: Comparison,
    path: FilePath,
    *,
    query_text: TextSource | None = None,
    doc_text: TextSource | None = None,
    command: str | None = None,
    force: bool = False,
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
    command : str, optional
        The command or code that repeats the comparison, for the page to show.
    force : bool, default False
        Replace the file even if it holds qrels or a run.

    Examples
    --------
    >>> import ireval
    >>> runs = ["runs/news/bm25.txt", "runs/news/rerank.txt"]
    >>> comparison = ireval.compare("qrels/news.txt", runs, "nDCG@10", baseline="bm25")
    >>> ireval.write_report(comparison, "report.html")
    """
    import jinja2

    protect_data(path, force)
    analysis, settings = comparison._analysis, comparison.settings
    style, gate = comparison._style(), comparison._requirements
    summary = comparison._summary(style).grid()
    data = PageData(comparison).build(query_text, doc_text)
    data_text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    template = jinja2.Environment(autoescape=True, finalize=_as_text).from_string(
        _asset("page.html")
    )
    page = template.render(
        version=__version__,
        title=_title(comparison),
        lead=summary.lead,
        summary=_html(replace(summary, lead="")),
        verdict=verdict(gate) if gate else None,
        headlines=headlines(gate, style),
        gate=[(each.sentence(style), _link(each)) for each in of_interest(gate)],
        notes=list(map(_for_the_reader, comparison.notes)),
        further=_by_title(_further_grids(comparison)),
        of_model=_by_title(comparison._model_grids(style)),
        method=method(analysis, settings),
        conditions=conditions(settings),
        has_runs=comparison._inputs is not None,
        has_groups=bool(analysis.study.places),
        has_seeds=settings.get("seeds"),
        has_model=settings.get("judged_by_people"),
        is_whole=data["isWhole"],
        command=command,
        sources=_sources(comparison),
        settings={
            key: _setting_text(value)
            for key, value in settings.items()
            if key != "sha256" and value is not None
        },
        data=data_text.replace("<", "\\u003c"),  # in a script element, only a < can end it early
        script="\n".join(_asset(f"{name}.js") for name in SCRIPTS),
        style=_asset("page.css"),
    )
    with whole_file(path) as stream:
        stream.write(page.encode(errors="backslashreplace"))


def _as_text(value: object) -> object:
    """Spell out control characters in all that the template does not mark as safe."""
    return value if hasattr(value, "__html__") else for_terminal(str(value))


def _title(comparison: Comparison) -> str:
    analysis = comparison._analysis
    systems, sets = analysis.systems, analysis.parts
    who = systems[0] if len(systems) == 1 else count(len(systems), "system")
    kind = "group" if analysis.study.places else "query set"
    where = " and ".join(sets) if len(sets) <= 2 else count(len(sets), kind)
    return f"{who} on {where}"


def _link(requirement: Requirement) -> str:
    """The address of the closer look at what a requirement is about."""
    names = {
        "set": requirement.query_set or "",
        "measure": requirement.measure,
        "system": requirement.system,
        "against": requirement.baseline,
    }
    shown = {key: for_terminal(name) for key, name in names.items() if name}
    return "#" + urlencode(shown, quote_via=quote, errors="backslashreplace")


def _further_grids(comparison: Comparison) -> list[Grid]:
    analysis, style = comparison._analysis, comparison._style()
    grids = spread_grids(analysis.overview().tables.values(), style)
    if analysis.study.has_many_groups:
        grids.append(summary_grid(analysis, style))
    elif len(analysis.agreement):
        grids.append(agreement_grid(analysis, style))
    return grids


def _for_the_reader(note: str) -> str:
    """A note without its advice on commands and options, which the page's reader cannot follow."""
    finding, *rest = re.split(r"(?<=[.;]) ", note)
    kept = [clause for clause in rest if not re.search(r"`|(^| )--[a-z]", clause)]
    text = " ".join([finding, *kept]).removesuffix(";")
    return text if text.endswith(".") else f"{text}."


def _sources(comparison: Comparison) -> list[tuple[str, str, str]]:
    """What each input is, its file and its SHA-256."""
    hashes, inputs = comparison.settings["sha256"], comparison._inputs
    roles: dict[str, list[str]] = {}
    in_memory = []
    if inputs:
        for name, own in inputs.sets.items():
            if isinstance(own.source, File):
                roles.setdefault(own.source.origin.name, []).append(f"Judgments of {name}")
        for name, own in inputs.models.items():
            if isinstance(own.source, File):
                roles.setdefault(own.source.origin.name, []).append(f"A model's labels of {name}")
        for task in inputs.tasks():
            role = task.system
            if len(inputs.sets) > 1:
                role += " on " + ", ".join(each.scorer.qrels.name for each in task.sets)
            if task.file:
                roles.setdefault(task.file.origin.name, []).append(role)
            else:
                in_memory.append((role, "given in Python", ""))
    from_files = [("; ".join(roles.get(file, [])), file, sha256) for file, sha256 in hashes.items()]
    return from_files + in_memory


def _by_title(grids: list[Grid]) -> dict[str, str]:
    return {grid.title: _html(replace(grid, title="")) for grid in grids}


def _html(grid: Grid) -> str:
    return as_html(preview(grid, MAX_ROWS))


def _asset(name: str) -> str:
    return files("ireval.report").joinpath(name).read_text(encoding="utf-8")


def _setting_text(value: object) -> str:
    if not isinstance(value, list):
        return str(value)
    text = ", ".join(map(str, value[:MAX_ITEMS]))
    return f"{text}, ..." if len(value) > MAX_ITEMS else text
