"""The commands that set runs against each other or combine them: compare, select and fuse."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from ireval.cli import console
from ireval.cli.flags import Imports, Measures, command
from ireval.cli.outputs import STANDARD, Output, Plotted
from ireval.cli.scoring import Texts
from ireval.errors import InputError
from ireval.options import Options, by_name, like, option
from ireval.options.analysis import (
    ChoiceOptions,
    ComparisonOptions,
    FusionOptions,
    GateOptions,
    TableOptions,
    TuningOptions,
)
from ireval.options.scoring import DesignOptions
from ireval.typing import PlotKind

# The start of our tables, of a plain one, of trec_eval's output and of our JSON.
SAVED_SCORES = re.compile(
    rb"query_set\Wsystem\Wquery_id\Wmeasure|query_id\Wvalue\r?\n|[\w.]+  +\t\S+\t\S+\r?\n"
    rb'|\{"settings":.*"per_query":',
    re.S,
)


def _directions(words: Sequence[str]) -> str | dict[str, str]:
    directions = by_name(words, "[NAME=]higher|lower", str)
    if "" in directions and len(directions) > 1:
        raise ValueError("give one direction for all measures, or a NAME with each")
    return directions.get("", directions)


@contextmanager
def _suggesting_scores(path: str) -> Iterator[None]:
    """Advice on columns would mislead someone who gave saved scores in place of qrels."""
    try:
        yield
    except InputError:
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                if SAVED_SCORES.match(file.read(1 << 16)):
                    raise InputError(f"{path}: these are saved scores. Give --scores.") from None
        raise


class SavedScores(Options, heading="Input"):
    scores: bool = option(
        False, "Every argument is a file of per-query values, such as the output of trec_eval -q."
    )
    columns: str | None = option(
        None, "With --scores: the columns by role.", metavar="ROLE=NAME", needs="scores"
    )
    better: Sequence[str] = option(
        (),
        "With --scores: which values of a measure are better.",
        metavar="NAME=higher|lower",
        adds_up=True,
        parse=_directions,
        needs="scores",
    )


class CompareInputs(SavedScores, Measures, heading="Input"):
    qrels: Sequence[str] = option(
        (),
        "The qrels of one query set; repeat for more. Every argument is then a run.",
        metavar="[NAME=]QRELS",
        adds_up=True,
    )
    model_scores: Sequence[str] = option(
        (),
        "With --scores: a model's values for all queries, to be corrected by those of people.",
        metavar="[NAME=]FILE",
        adds_up=True,
        needs="scores",
    )
    plan: str | None = option(
        None, "Take the inputs and settings from a TOML file.", metavar="FILE"
    )
    scheduler: str | None = option(None, "Score the runs on this Dask cluster.", metavar="ADDRESS")


class AgainstColumn(Plotted, heading="Output"):
    x: str | None = option(
        None, "Plot the measure against this column of --systems.", metavar="COLUMN", needs="plot"
    )


class CompareOutput(AgainstColumn, TableOptions, heading="Output"):
    plot_kind: PlotKind = option("intervals", "What --plot draws.", needs="plot")
    report: str | None = option(None, "Save a self-contained HTML page.", metavar="FILE")
    query_text: str | None = like(Texts, "query_text", needs="report")
    doc_text: str | None = like(Texts, "doc_text", needs="report")

    def check(self) -> None:
        if "x" in vars(self) and "plot_kind" in vars(self):
            raise InputError("a plot takes --x or --plot-kind, and not both")

    def formats(self) -> set[str]:
        return super().formats() | ({"html"} if self.report else set())


@command(
    "compare",
    CompareOutput,
    CompareInputs,
    ComparisonOptions,
    common="measures baseline rel groups scores test show fail_if_worse output digits report plot",
    examples=[
        "ireval compare qrels/news.txt runs/news/*.txt -m nDCG@10 --baseline bm25",
        "ireval compare 'qrels/{set}.txt' 'runs/{set}/{system}.txt' -o table.tex",
    ],
)
@click.argument("inputs", nargs=-1, metavar="QRELS RUN...")
def compare(
    out: CompareOutput,
    inputs: Sequence[str],
    qrels: Sequence[str] = (),
    scores: bool = False,
    plan: str | None = None,
    **options: Any,
) -> None:
    """Compare systems across query sets, with tests and intervals.

    QRELS may be a pattern with {set}. A RUN is a file, NAME=FILE, or a pattern with {system},
    {set} or both.
    """
    from ireval import comparison

    runs = inputs if qrels else inputs[1:]
    if scores:
        if not inputs or qrels or plan or "scheduler" in options:
            raise click.UsageError("--scores takes files, and no --qrels, --plan or --scheduler")
        result = comparison.compare_scores(inputs, **options)
    elif plan:
        if inputs or qrels or options.keys() - {*GateOptions.declared, "scheduler"}:
            raise InputError("a plan fixes the inputs and settings. Change them in the plan.")
        from ireval.plans import run_plan

        result = run_plan(plan, **options)
    elif not runs:
        raise click.UsageError("give QRELS and at least one RUN, or --scores or --plan")
    else:
        with _suggesting_scores(inputs[0]):
            result = comparison.compare(qrels or inputs[:1], runs, **options)
    result = result.styled(**vars(out.only(TableOptions)))
    if out.plot:
        from ireval.plots.figures import column_figure, comparison_figure

        out.draw(
            column_figure(result, out.x) if out.x else comparison_figure(result, out.plot_kind)
        )
    if out.report:
        from ireval.loaders.resolve import opened
        from ireval.report import write_report

        texts = {"query_text": opened(out.query_text), "doc_text": opened(out.doc_text)}
        typed = shlex.join(click.get_current_context().meta["command"])
        write_report(result, console.writable(out.report), command=typed, force=out.force, **texts)
    out.deliver(result, out.details)


class OneMeasure(Imports):
    measure: str | None = like(
        Measures,
        "measures",
        default=None,
        help="The measure to choose by. [default: the first of eval's, nDCG@10 for ids]",
        adds_up=False,
    )


class SelectInputs(SavedScores, OneMeasure):
    allow_missing: bool = like(DesignOptions, "allow_missing", needs="scores")


class SelectOutput(AgainstColumn, heading="Output"):
    plot: Sequence[str] = like(Plotted, "plot", needs="x")


@command(
    "select",
    SelectOutput,
    SelectInputs,
    ChoiceOptions,
    common="measure rel folds clusters weights groups scores test details output format",
    examples=["ireval select qrels/news.txt runs/news/*.txt -m nDCG@10"],
)
@click.argument("inputs", nargs=-1, required=True, metavar="QRELS RUN...")
def select(out: SelectOutput, inputs: Sequence[str], scores: bool = False, **options: Any) -> None:
    """Find the best run, and its score on unseen queries.

    Each fold of the queries is scored with the run that is best on the other folds.
    """
    from ireval import tuning

    if scores:
        selection = tuning.select_scores(inputs, **options)
    elif len(inputs) < 2:
        raise click.UsageError("give QRELS and the RUNs to choose from, or --scores")
    else:
        with _suggesting_scores(inputs[0]):
            selection = tuning.select(inputs[0], inputs[1:], **options)
    if out.x:
        from ireval.plots.figures import column_figure

        out.draw(column_figure(selection, out.x))
    out.deliver(selection, out.details)


class FuseInputs(OneMeasure, heading="Fusion"):
    method: str | None = option(
        None,
        "By rank: rrf, borda, isr, rbc. By score: sum, mnz, max, min, median, mean. "
        "[default: rrf, or sum with --tune]",
        metavar="NAME",
    )
    tune: str | None = option(
        None,
        "Find the best weights on these qrels, and print their cross-validated score.",
        metavar="QRELS",
    )


class FuseOutput(Plotted, heading="Output"):
    out_of_fold: str | None = option(
        None, "Write the run in which each fold is fused as the other folds chose.", metavar="FILE"
    )

    def places(self) -> Sequence[str]:
        return [STANDARD]  # -o takes the run


@command(
    "fuse",
    FuseOutput,
    FuseInputs,
    FusionOptions,
    TuningOptions,
    common="method weights norm k depth name output force tune measure folds",
    examples=["ireval fuse runs/news/bm25.txt runs/news/dense.txt -o hybrid.txt"],
)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
def fuse(out: FuseOutput, tune: str | None = None, **options: Any) -> None:
    """Combine several runs into one.

    The result is TREC text, or CSV, TSV, JSON or Parquet by the extension of -o. --depth and the
    other ranking rules apply to each run before it is fused. With --tune, the scores are printed
    and -o takes the best run. With {set} in the RUNs and in -o, each query set is fused.
    """
    from ireval import fusion
    from ireval.loaders.names import SET

    has_sets = not tune and any(SET in run for run in options["runs"])
    if has_sets and not (out.output and all(SET in path for path in out.output)):
        raise click.UsageError("a RUN with {set} needs -o with {set}, as in -o 'hybrid-{set}.txt'")
    if not has_sets and any(SET in path for path in (*out.output, out.out_of_fold or "")):
        raise click.UsageError("{set} in an output needs a RUN with {set}, and no --tune")
    if tune:
        _tune(out, tune, **options)
        return
    plain = {*FusionOptions.declared, *Output.declared, "method", "imports"}
    for name, flag in console.typed().items():
        if name not in plain:
            raise click.UsageError(f"{flag} needs --tune")
    if "weights" in options:
        options["weights"] = _run_weights(options["weights"])
    fused = fusion.fuse_all(**options) if has_sets else {"": fusion.fuse(**options)}
    for name, run in fused.items():
        paths = [path.replace(SET, name) for path in out.output]
        out.write(run, paths or [STANDARD], _tags_of_fusions(run.name))


def _tune(out: FuseOutput, qrels: str, **options: Any) -> None:
    from ireval.tuning import tune_fusion

    if STANDARD in (*out.output, out.out_of_fold):
        raise click.UsageError("--tune prints the scores, so a run needs the name of a file")
    if re.fullmatch(r"[\d.]+(,[\d.]+)+", options.get("weights", "")):
        raise click.UsageError("--tune finds the runs' weights. --weights then takes the queries'.")
    if "name" in options and not (out.output or out.out_of_fold):
        raise click.UsageError("with --tune, --name needs --output or --out-of-fold")
    tuned = tune_fusion(qrels, **options)
    tags = _tags_of_fusions(tuned.settings["name"])
    if out.output:
        out.write(tuned.run, out.output, tags)
    if out.out_of_fold:
        out.write(tuned.out_of_fold, [out.out_of_fold], tags)
    if out.plot:
        from ireval.plots.figures import single_figure
        from ireval.plots.tuning import tuning_curves

        out.draw(single_figure(tuning_curves, tuned))
    out.deliver(tuned, out.details)


def _run_weights(given: str) -> list[float]:
    try:
        return [float(each) for each in given.split(",")]
    except ValueError:
        raise click.BadParameter(
            f"write a number for each run, as 0.3,0.7, not {given!r}"
        ) from None


def _tags_of_fusions(name: str) -> list[str]:
    """The tags that show a file to be the output of `fuse`."""
    from ireval.data.run import as_tag
    from ireval.fusion.registry import METHODS

    return [tag + suffix for tag in (as_tag(name), *METHODS) for suffix in ("", "-cv")]
