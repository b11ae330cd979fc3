"""Where a command's results go, and the options that say so."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from ireval.cli import console
from ireval.options import Options, option
from ireval.options.scoring import StyleOptions
from ireval.output.saving import format_of, picture_format, protect_data, save_figure
from ireval.typing import Format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ireval.data.writing import Writable
    from ireval.output.printable import Printable

STANDARD = "-"


class Output(Options, heading="Output"):
    output: Sequence[str] = option(
        (),
        "Write to this file; repeat for more.",
        flags=["-o", "--output"],
        metavar="FILE",
        adds_up=True,
    )
    force: bool = option(
        False, "Replace a file that holds qrels or a run.", needs="output out_of_fold plot report"
    )

    def formats(self) -> set[str]:
        """Those that a result is given in."""
        return set()

    def write(self, data: "Writable", paths: Sequence[str], own_tags: Collection[str] = ()) -> None:
        """Print or save qrels or a run. It may replace a run that has one of `own_tags`."""
        for path in paths:
            if path == STANDARD:
                console.write(data.to_trec())
            else:
                protect_data(console.writable(path), self.force, own_tags)
                data.write(path)


class Printing(Output, heading="Output"):
    format: Format | None = option(
        None,
        "table, tsv, csv, json, markdown or latex. [default: table, or by the extension of -o]",
        metavar="NAME",
    )

    def places(self) -> Sequence[str]:
        """Where the result goes."""
        return self.output or [STANDARD]

    def formats(self) -> set[str]:
        return {self.format or format_of(path) for path in self.places()}

    def deliver(self, result: "Printable", details: bool = False) -> None:
        """Print the result, or save it. If it fails its gate, say why and exit with status 1."""
        if style := vars(self.only(StyleOptions)):
            result = result.styled(**style)
        for path in sorted(self.places(), key=lambda path: path == STANDARD):
            if path == STANDARD:
                console.show(result, self.format or "table", details)
            else:
                result.save(console.writable(path), self.format, details=details, force=self.force)
        console.enforce_gate(getattr(result, "failures", ()))


def details(
    help: str = "Also print each query's values.", flag: str = "--per-query", **more: Any
) -> Any:
    return option(False, help, flags=["-q", flag], **more)


class Table(Printing, StyleOptions, heading="Output"):
    details: bool = details()


def _pictures(paths: Sequence[str]) -> Sequence[str]:
    for path in paths:
        picture_format(path)
    return paths


class Plotted(Table, heading="Output"):
    plot: Sequence[str] = option(
        (), "Save a plot as PNG, SVG or PDF.", metavar="FILE", adds_up=True, parse=_pictures
    )

    def draw(self, figure: "Figure") -> None:
        for path in self.plot:
            save_figure(figure, console.writable(path), self.force)
