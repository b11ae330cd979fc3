"""How far long work has come."""

from ireval.util.events import listener


def report(status: str) -> None:
    listener().progress(status)
