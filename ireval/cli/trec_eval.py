from typing import Any

import click

from ireval import __version__
from ireval.cli import console
from ireval.cli.flags import example
from ireval.errors import InputError

# The messages for these kinds of error suggest options that this command does not have.
KINDS_THAT_ADVISE_EVAL = ("repeated document", "pair with two grades", "bad rank", "layout")


def _default_only(allowed: str | None, refusal: str) -> dict[str, Any]:
    """Settings for a hidden trec_eval option that is refused unless it has its default value."""

    def check(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
        if value not in (None, allowed):
            raise InputError(f"{option.opts[0]} {value}: {refusal}")

    return {"callback": check, "expose_value": False, "hidden": True}


@click.command(
    "trec_eval",
    epilog=example("ireval trec_eval -q -c -m map -m P.5,10 qrels/news.txt runs/news/bm25.txt"),
)
@click.argument("qrels")
@click.argument("results")
@click.option(
    "--as",
    "release",
    type=click.Choice(["9", "10"]),
    default="10",
    help="Behave as trec_eval 9.0.8 or 10.0. [default: 10]",
)
@click.option("-q", "--query_eval_wanted", "per_query", is_flag=True, help="Print each query too.")
@click.option(
    "-m",
    "--measure",
    "measures",
    multiple=True,
    metavar="NAME[.PARAMETERS]",
    help="A measure, or one of the groups official, set and all_trec; repeat for more.",
)
@click.option(
    "-c",
    "--complete_rel_info_wanted",
    "complete",
    is_flag=True,
    help="Average over all queries in the qrels.",
)
@click.option("-l", "--level_for_rel", "rel", type=int, default=1, help="Lowest relevant grade.")
@click.option("-n", "--nosummary", is_flag=True, help="Print no averages.")
@click.option(
    "-J", "--Judged_docs_only", "judged_only", is_flag=True, help="Drop unjudged documents."
)
@click.option(
    "-M",
    "--Max_retrieved_per_topic",
    "depth",
    type=int,
    help="Keep only this many documents of each ranking.",
)
@click.option(
    "-N",
    "--Number_docs_in_coll",
    "collection_size",
    type=int,
    default=0,
    help="Size of the collection, for utility.",
)
@click.option(
    "-R",
    "--Rel_info_format",
    **_default_only("qrels", "preference judgments and judgment groups are not supported"),
)
@click.option(
    "-T", "--Results_format", **_default_only("trec_results", "only trec_results is supported")
)
# trec_eval takes this, and prints the same with it as without.
@click.option("-o", is_flag=True, expose_value=False, hidden=True)
@click.option("-Z", "--Zscore", **_default_only(None, "z-scores are not supported"))
@click.option("-D", "--Debug_level", **_default_only("0", "there is no debugging output"))
@click.version_option(__version__, "-v", "--version", prog_name="ireval trec_eval")
def command(release: str, nosummary: bool, **arguments: Any) -> None:
    """Stand in for trec_eval: the same arguments, the same output."""
    from ireval.trec_eval import run

    try:
        console.write(run(version=9 if release == "9" else 10, summary=not nosummary, **arguments))
    except InputError as error:
        if error.kind in KINDS_THAT_ADVISE_EVAL:
            raise InputError(
                f"{error} Such options belong to `ireval eval`, not to this command."
            ) from None
        raise
