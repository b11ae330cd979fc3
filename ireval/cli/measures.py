import click

from ireval.cli import console, options


@click.command("measures", epilog=options.example("ireval measures ndcg_cut"))
@click.argument("name", required=False)
@options.own_measures
@options.printing
def command(name: str | None, format: str | None, output: str | None) -> None:
    """List the measures, or describe one."""
    from ireval.measures.reference import Reference

    console.deliver(Reference(name), format, output)
