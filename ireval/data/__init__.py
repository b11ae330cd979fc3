"""Qrels and runs in memory, and their writers. Nothing here reads a file."""

from ireval.data.qrels import Qrels
from ireval.data.run import Run

__all__ = ["Qrels", "Run"]
