"""An ordered map on threads, for work in NumPy and Arrow, which release the GIL."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import chain, count, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# On a worker thread: its share of the CPUs, so that nested maps do not multiply the threads.
_share: ContextVar[int] = ContextVar("share", default=0)


def cpus() -> int:
    """The number of CPUs that this thread may keep busy."""
    if share := _share.get():
        return share
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Turns:
    """Lets threads through a section one at a time, in the order of their numbers from 0."""

    def __init__(self) -> None:
        self._next = 0
        self._changed = threading.Condition()

    @contextmanager
    def take(self, number: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._next == number)
            try:
                yield
            finally:
                self._next += 1
                self._changed.notify_all()


def in_threads(
    work: Callable[[T], R], items: Iterable[T], serial: bool = False
) -> Generator[R, None, None]:
    """`map(work, items)`, reading only a few items ahead so that memory stays flat.

    `serial` is for work that holds the GIL, which threads would only slow down.
    """
    rest = iter(items)
    first = deque(islice(rest, 2))
    threads = min(cpus(), len(items)) if isinstance(items, Sized) else cpus()
    serial = serial or threads == 1 or len(first) < 2
    source = chain((first.popleft() for _ in range(len(first))), rest)
    if serial:
        yield from map(work, source)
        return

    from concurrent.futures import ThreadPoolExecutor

    turns, share = Turns(), cpus() // threads

    def fetch_and_work(number: int) -> list[R]:
        _share.set(share)
        # The thread that fetches an item works on it, while it is in that processor's cache.
        with turns.take(number):
            fetched = list(islice(source, 1))
        return list(map(work, fetched))

    # No pool outlives its map, so a forked process never waits for a thread that it lacks.
    pool = ThreadPoolExecutor(threads)
    submitted = (pool.submit(copy_context().run, fetch_and_work, number) for number in count())
    wait = True
    try:
        running = deque(islice(submitted, 2 * threads))
        while done := running.popleft().result():
            running.append(next(submitted))
            yield done[0]
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)
