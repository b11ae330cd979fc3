"""Combining runs into one."""

import ireval.fusion.methods  # noqa: F401 (which registers them)
from ireval.fusion.fusing import fuse
from ireval.fusion.registry import Candidates, fusion_method

__all__ = ["Candidates", "fuse", "fusion_method"]
