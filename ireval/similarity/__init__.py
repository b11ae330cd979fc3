"""How alike runs are, without qrels."""

from ireval.similarity.overlapping import overlap
from ireval.similarity.result import Overlap

__all__ = ["Overlap", "overlap"]
