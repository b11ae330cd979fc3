"""The examples in the docstrings. They import what they use, and run beside the sample."""

import doctest
import importlib
import shutil
from unittest.mock import patch

import pytest

from ireval.measures import registry
from tests.conftest import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "ireval").rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name, tmp_path, monkeypatch):
    for folder in "qrels", "runs", "docs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    # Some examples register measures, which other tests must not see.
    with patch.dict(registry.DEFINITIONS), patch.dict(registry.SPELLINGS):
        failed, attempted = doctest.testmod(
            importlib.import_module(name), globs={}, optionflags=flags
        )
    assert attempted
    assert not failed
