"""trec_eval's output, byte for byte, from ireval's engine. Its quirks stay in this package."""

from ireval.trec_eval.program import run

__all__ = ["run"]
