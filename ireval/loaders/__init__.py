"""From any source to checked qrels and runs."""

from ireval.loaders.qrels import read_qrels
from ireval.loaders.run import read_run
from ireval.loaders.runs import read_runs

__all__ = ["read_qrels", "read_run", "read_runs"]
