"""The citation file, and the recipe for studying a collection on real runs."""

import re

import ireval
from tests.conftest import ROOT
from tests.test_docs import BLOCK


def test_the_citation_has_the_packages_version():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"^version: (.+)$", citation, re.MULTILINE) == [ireval.__version__]


def test_the_recipe_leaves_out_a_runs_own_documents_on_robust_2003(data, capsys):
    page = (ROOT / "docs/recipes/collection.md").read_text(encoding="utf-8")
    settings, program = (text for kind, text in BLOCK.findall(page) if kind == "python")
    names = {}
    exec(settings, names)
    names.update(
        qrels_file=data / "robust03/qrels.txt.gz",
        pooled=str(data / "robust03/runs/*.txt.gz"),
        name="uic0301",
        k=100,
    )
    exec(program, names)
    assert len(names["runs"]) == 17
    assert capsys.readouterr().out == "uic0301: AP 0.2404 -> 0.2321\n"
