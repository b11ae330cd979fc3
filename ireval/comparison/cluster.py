"""A Dask cluster as an executor."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from ireval.errors import InputError, note, quote

CONNECT_SECONDS = 5


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of the Dask scheduler at this address."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask: install the `distributed` package") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {quote(address)} ({error})") from None
    with client:
        if not client.nthreads():
            note(f"the scheduler at {quote(address)} has no workers yet; waiting for one")
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, KilledWorker, OSError) as error:
            raise InputError(
                f"the cluster at {quote(address)} did not finish the work ({error!r})"
            ) from None
