"""Where a system wins or loses, and how far its score can be trusted."""

from ireval.explanation.explaining import explain
from ireval.explanation.result import Explanation

__all__ = ["Explanation", "explain"]
