"""An ordered map on a few threads, for work in NumPy and polars, which release the GIL."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREADS = min((os.cpu_count() or 1) + 1, 4)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """`map(work, items)`, reading only a few items ahead so that memory stays flat."""
    rest = iter(items)
    first = deque(islice(rest, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    pool, wait = ThreadPoolExecutor(THREADS), True
    running: deque[Future[R]] = deque()
    try:
        for item in chain((first.popleft() for _ in range(2)), rest):
            running.append(pool.submit(work, item))
            if len(running) > THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)
