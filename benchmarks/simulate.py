"""Simulate the default intervals and tests, and print how often each is right, as Markdown.

The exit status is 1 if a cell misses its limits.
"""

import math

import click
from simulations import cells


@click.command(help=__doc__)
@click.argument("modules", nargs=-1)
@click.option("--trials", default=1000, show_default=True)
@click.option("--only", default="", help="Run the cells with this text in their name or case.")
def main(modules, trials, only):
    print("| What | Case | Kind | Right | Width |\n|---|---|---|--:|--:|")
    missed = False
    for cell in cells(modules):
        if only not in f"{cell.what} {cell.case}":
            continue
        coverage, width = cell.run(trials)
        kind = "ordinary" if cell.ordinary else "hard"
        shown = f"{coverage:.1%}" if cell.holds(coverage) else f"{coverage:.1%} (missed)"
        wide = "" if math.isnan(width) else f"{width:.3f}"
        print(f"| {cell.what} | {cell.case} | {kind} | {shown} | {wide} |", flush=True)
        missed = missed or not cell.holds(coverage)
    raise SystemExit(int(missed))


if __name__ == "__main__":
    main()
