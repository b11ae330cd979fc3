"""From a run and qrels to the one structure that all measures read."""

from ireval.ranking.documents import Documents
from ireval.ranking.judgments import Judgments
from ireval.ranking.structure import Ranking

__all__ = ["Documents", "Judgments", "Ranking"]
