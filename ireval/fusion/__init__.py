"""Combining runs into one."""

import ireval.fusion.methods  # noqa: F401 (which registers them)
from ireval.fusion.fusing import fuse, fuse_all
from ireval.fusion.registry import Candidates, fusion_method

__all__ = ["Candidates", "fuse", "fuse_all", "fusion_method"]
