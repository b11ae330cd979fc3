"""An ordered map on threads, for work in NumPy and Arrow, which release the GIL."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sized
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# On a worker thread: its share of the CPUs, so that nested maps do not multiply the threads.
_worker = threading.local()


def cpus() -> int:
    """The number of CPUs that this thread may keep busy."""
    if hasattr(_worker, "cpus"):
        return int(_worker.cpus)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """`map(work, items)`, reading only a few items ahead so that memory stays flat."""
    rest = iter(items)
    first = deque(islice(rest, 2))
    if len(first) < 2 or cpus() == 1:
        yield from map(work, chain((first.popleft() for _ in range(len(first))), rest))
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(cpus(), len(items)) if isinstance(items, Sized) else cpus()
    share = cpus() // threads
    # No pool outlives its map, so a forked process never waits for a thread that it lacks.
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_worker, "cpus", share))
    running: deque[Future[R]] = deque()
    wait = True
    try:
        for item in chain((first.popleft() for _ in range(2)), rest):
            running.append(pool.submit(work, item))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)
