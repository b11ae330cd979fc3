"""A comparison as one self-contained page."""

from ireval.report.page import write_report

__all__ = ["write_report"]
