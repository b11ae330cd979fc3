"""A Dask cluster as an executor."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ireval.errors import InputError, examples, note, quote

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Connect to the Dask scheduler at this address, and yield an executor for its workers."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask: install the `distributed` package") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {quote(address)} ({error})") from None
    with client:
        try:
            _check_installation(client, address)
            yield client.get_executor(pure=False)
        except (CancelledError, KilledWorker, OSError) as error:
            raise InputError(
                f"the cluster at {quote(address)} did not finish the work ({error!r})"
            ) from None


def _check_installation(client: Client, address: str) -> None:
    """Refuse a cluster that lacks ireval, on which Dask would fail obscurely or wait for ever."""

    # Dask sends a nested function by value, so it runs where this module cannot be imported.
    def has_ireval() -> bool:
        from importlib.util import find_spec

        # A folder that is merely named ireval is found too, but has no origin.
        spec = find_spec("ireval")
        return spec is not None and spec.origin is not None

    advice = "Install the same version of ireval on the scheduler and on every worker."
    if not client.run_on_scheduler(has_ireval):
        raise InputError(f"the Dask scheduler at {quote(address)} cannot import ireval. {advice}")
    if not client.nthreads():
        note(f"the scheduler at {quote(address)} has no workers yet; waiting for one")
        client.wait_for_workers(1)
    # A worker that is lost during the check gives no answer, and Dask does without it.
    answers = client.run(has_ireval, on_error="ignore")
    lacking = [worker for worker, is_installed in answers.items() if not is_installed]
    if lacking:
        raise InputError(f"these Dask workers cannot import ireval: {examples(lacking)}. {advice}")
