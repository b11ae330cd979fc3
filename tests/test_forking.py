"""A process that is forked after ireval has been used can do the same work."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT

PROGRAM = """
import multiprocessing, sys, warnings
import pandas as pd
import ireval
from ireval.sources import files

warnings.simplefilter("ignore")
files.BLOCK_BYTES = 5000  # many blocks, so that threads are used
qrels, run, parquet = "qrels/news.txt", "runs/news/bm25.txt", sys.argv[2]
USES = {
    "text": lambda: ireval.evaluate(qrels, run),
    "parquet": lambda: ireval.read_run(run).write(parquet) or ireval.evaluate(qrels, parquet),
    "dicts": lambda: ireval.evaluate(qrels, ireval.read_run(run).to_dict()),
    "frames": lambda: ireval.evaluate(qrels, ireval.read_run(run).to_pandas()).per_query,
    "classification": lambda: ireval.classification.classify(
        "docs/sample/mail.csv", "label", ["old", "new"], "new_score", positive="spam"
    ),
    "comparison": lambda: ireval.compare(qrels, "runs/news/*.txt", test="randomisation"),
}


def work():
    return str(USES[sys.argv[1]]())


expected = work()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(work).get(timeout=60) == expected
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.parametrize(
    "use", ["text", "parquet", "dicts", "frames", "classification", "comparison"]
)
def test_the_child_does_the_same_work(use, tmp_path):
    arguments = [sys.executable, "-c", PROGRAM, use, tmp_path / "run.parquet"]
    subprocess.run(arguments, cwd=ROOT, check=True, timeout=120)
