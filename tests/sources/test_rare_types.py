"""UUIDs as ids, and floats wider than Arrow's."""

from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ireval

QUERY, ASH, ELM = (UUID(int=number) for number in (0, 10, 1 << 127))
QRELS = {str(QUERY): {str(ASH): 1}}


def uuids(*values):
    return pa.array([each and each.bytes for each in values], pa.uuid())


def test_uuids_are_their_text(tmp_path):
    table = pa.table({"query_id": uuids(QUERY, QUERY), "doc_id": uuids(ASH, ELM), "score": [1, 2]})
    pq.write_table(table, tmp_path / "run.parquet")
    frame = pd.DataFrame(table.to_pydict())
    for run in tmp_path / "run.parquet", table, frame, {QUERY: [ELM, ASH]}:
        assert ireval.evaluate(QRELS, run, "RR")["RR"] == 0.5


def test_a_missing_uuid_is_refused():
    table = pa.table({"query_id": uuids(QUERY, QUERY), "doc_id": uuids(ASH, None), "score": [1, 2]})
    with pytest.raises(ireval.InputError, match="document id is missing"):
        ireval.read_run(table)


def test_long_doubles():
    scores = np.array([0.5, 2.5], np.longdouble)
    columns = {"query_id": [str(QUERY)] * 2, "doc_id": [str(ASH), str(ELM)], "score": scores}
    for run in columns, pd.DataFrame(columns):
        assert ireval.evaluate(QRELS, run, "RR")["RR"] == 0.5
