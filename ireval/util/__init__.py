"""Small tools that know nothing of evaluation. Those here are light enough for `--help`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

__all__ = ["Listener", "cached_property", "listener", "listening", "report_progress"]


# Python 3.11's own has a lock, which makes all instances wait for each other.
if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self.compute.__name__] = self.compute(instance)
            return value


class Listener:
    """Who hears of inputs and of progress: the command line, or else this one, which ignores them.

    A listener is set for one context, so the library keeps no state of its own between calls.
    """

    def opening(self, path: str) -> None:
        """An input is opened: its real path, or - for standard input."""

    def writing(self, path: str) -> None:
        """An output is about to be written."""

    def unused(self, option: str, when: str) -> None:
        """An option that was given has no effect."""

    def progress(self, status: str) -> None:
        """Long work has come this far."""


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def listener() -> Listener:
    return _listener.get() or Listener()


@contextmanager
def listening(own: Listener) -> Iterator[None]:
    token = _listener.set(own)
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(status: str) -> None:
    listener().progress(status)
