"""From any source to checked qrels and runs."""

from ireval.loaders.qrels import Qrels, read_qrels
from ireval.loaders.run import Run, read_run

__all__ = ["Qrels", "Run", "read_qrels", "read_run"]
