"""Plan files: a comparison and its outputs, written down before the results are seen."""

from ireval.plans.reading import run_plan

__all__ = ["run_plan"]
