"""The tables, figures and reports that a plan lists."""

from __future__ import annotations

import os
from typing import Any

from ireval.comparison.result import Comparison
from ireval.errors import InputError, check_choice, quote
from ireval.options.analysis import TableOptions
from ireval.output.saving import picture_format, save_figure, together
from ireval.typing import PlotKind, choices
from ireval.util import listener

# The key that names each kind of file, and the others that it takes.
KINDS = {
    "output": list(TableOptions.declared),
    "plot": ["x", "plot_kind"],
    "report": [name for name in TableOptions.declared if name not in ("show", "label")],
}


def check_output(entry: Any) -> None:
    kinds = [kind for kind in KINDS if isinstance(entry, dict) and kind in entry]
    if len(kinds) != 1 or not isinstance(entry[kinds[0]], str):
        raise InputError("each of [[outputs]] must name one file, as output, plot or report")
    (kind,) = kinds
    for key, value in entry.items():
        if key not in [kind, *KINDS[kind]]:
            raise InputError(
                f"{kind} = {quote(entry[kind])} takes {', '.join(KINDS[kind])}, and not {key}. "
                "The plan's own keys stand above the first table."
            )
        if key in ("x", "caption", "label") and not isinstance(value, str):
            raise InputError(f"{key} must be text, not {quote(value)}")
    TableOptions(**_style(entry))
    if kind == "plot":
        picture_format(entry[kind])
        check_choice("plot_kind", entry.get("plot_kind", "intervals"), choices(PlotKind))
        if "x" in entry and "plot_kind" in entry:
            raise InputError("a plot takes x or plot_kind, and not both")


def write_outputs(comparison: Comparison, entries: list[dict[str, Any]], folder: str) -> None:
    """They appear together, or not at all."""
    taken = set(map(os.path.realpath, comparison.settings["sha256"]))
    with together():
        for entry in entries:
            (kind,) = KINDS.keys() & entry.keys()
            path = os.path.join(folder, os.path.expanduser(entry[kind]))
            if os.path.realpath(path) in taken:
                raise InputError(
                    f"{path}: this is an input or another output. Choose another name."
                )
            taken.add(os.path.realpath(path))
            listener().writing(path)
            _write(comparison.styled(**_style(entry)), kind, entry, path)


def _style(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in TableOptions.declared}


def _write(comparison: Comparison, kind: str, entry: dict[str, Any], path: str) -> None:
    if kind == "output":
        comparison.save(path)
    elif kind == "report":
        from ireval.report import write_report

        write_report(comparison, path)
    else:
        from ireval.plots.figures import column_figure, comparison_figure

        if "x" in entry:
            save_figure(column_figure(comparison, entry["x"]), path)
        else:
            save_figure(comparison_figure(comparison, entry.get("plot_kind", "intervals")), path)
