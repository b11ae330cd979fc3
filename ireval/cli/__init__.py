"""The command line. It parses options and calls the library, which it imports only when needed."""

from __future__ import annotations

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from ireval.cli import console
from ireval.errors import InputError
from ireval.version import __version__

# Each command is `command` in the module of its name.
COMMANDS = (
    "eval",
    "compare",
    "explain",
    "check",
    "measures",
    "trec_eval",
    "classify",
    "split",
    "raters",
    "qrels",
)
BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"ireval.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with console.listening():
                return super().invoke(ctx)
        except InputError as error:
            console.tell("error", error)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            ctx.exit(CLOSED_PIPE)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  ireval eval qrels/news.txt runs/news/bm25.txt -m P@10 -m R@100",
)
@click.version_option(__version__, prog_name="ireval")
def cli() -> None:
    """Score, compare and explain search runs, classifiers and raters."""


def main() -> None:
    """Run one command. Collecting garbage and unloading modules would only slow a short life."""
    gc.disable()
    # OpenBLAS's idle threads would otherwise spin for a tenth of a second, on CPUs that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Sharing NumPy's allocator, Arrow reuses the same memory, which is smaller and quicker.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Once glibc has freed one large block, it keeps smaller ones for reuse. Until then it returns
    # each temporary array to the system, and the page faults cost a small run a fifth of its time.
    bytes(16 << 20)
    try:
        cli(prog_name="ireval")
    except SystemExit as stop:
        status = int(stop.code or 0)
        if status != CLOSED_PIPE:
            sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
