"""What was read, and every problem with it at once."""

from ireval.checking.checks import check
from ireval.checking.result import Check, Problem

__all__ = ["Check", "Problem", "check"]
