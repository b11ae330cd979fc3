"""How far long work has come. The library reports; the command line listens."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def report(status: str) -> None:
    for listener in listeners:
        listener(status)
