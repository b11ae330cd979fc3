"""Groups are cut from one ranking, and must equal what their queries score alone."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import ireval
from ireval.errors import InputError, Note

pytestmark = pytest.mark.filterwarnings("ignore::ireval.errors.Note")
MEASURES = "nDCG@10 AP P@5 GMAP NumRet"


def synthetic(size):
    rng = np.random.default_rng(0)
    queries = [f"q{number}" for number in range(size)]
    qrels = {q: {f"d{d}": int(rng.integers(3)) for d in rng.permutation(12)[:4]} for q in queries}
    runs = {
        system: {q: [f"d{d}" for d in rng.permutation(14)[: rng.integers(1, 14)]] for q in queries}
        for system in ("old", "new")
    }
    del runs["new"]["q3"]
    return queries, ireval.read_qrels(qrels), runs


def test_a_group_scores_as_its_queries_do_alone():
    queries, qrels, runs = synthetic(40)
    groups = {"a": queries[:9], "b": queries[30:5:-1] + queries[6:8]}
    found = ireval.evaluate_all(qrels, runs, MEASURES, groups=groups)
    assert list(found) == ["all", "a", "b"]
    for name, own in {"all": None, **groups}.items():
        for system, run in runs.items():
            alone = ireval.evaluate(qrels, run, MEASURES, queries=own)
            assert dict(found[name][system]) == pytest.approx(dict(alone))
            assert found[name][system].coverage == alone.coverage
            pd.testing.assert_frame_equal(found[name][system].per_query, alone.per_query)


def test_all_leads_where_the_average_names_the_worse_system():
    qrels = ireval.read_qrels({query: {"d": 1} for query in range(10)})
    hit, miss = ["d"], ["x"]
    runs = {
        "head": dict(enumerate([hit] * 7 + [miss] * 3)),
        "tail": dict(enumerate([miss] * 8 + [hit] * 2)),
    }
    found = ireval.compare(qrels, runs, "RR", groups={"big": range(8), "small": [8, 9]})
    assert found.means["query_set"].unique().tolist() == ["all", "big", "small", "average"]
    assert found.means["value"].tolist() == pytest.approx([0.7, 0.2, 7 / 8, 0, 0, 1, 7 / 16, 0.5])
    assert "these sets only" in " ".join(found.render("markdown").split())


def test_a_column_is_chosen_by_name(write):
    _, qrels, runs = synthetic(4)
    path = write("kinds.csv", "query_id,size,topic\nq0,s,x\nq1,s,y\nq2,l,y\nq3,l,y\n")
    found = ireval.evaluate_all(qrels, runs, "AP", groups=f"{path}:topic")
    assert [own["old"].coverage["scored"] for own in found.values()] == [4, 1, 3]
    assert found.settings["groups"].endswith(":topic")
    with pytest.raises(InputError, match=r"--groups .*csv:COLUMN"):
        ireval.evaluate_all(qrels, runs, "AP", groups=path)
    with pytest.raises(InputError, match="no column is named 'topics'"):
        ireval.evaluate_all(qrels, runs, "AP", groups=f"{path}:topics")


def test_the_name_all_is_kept_for_all_queries():
    queries, qrels, runs = synthetic(6)
    found = ireval.evaluate_all(qrels, runs, "AP", groups={"a": queries[:2], "all": queries})
    assert list(found) == ["all", "a"]
    with pytest.raises(InputError, match="Rename"):
        ireval.evaluate_all(qrels, runs, "AP", groups={"all": queries[:2]})


def test_a_group_that_the_run_lacks_is_noted():
    _, qrels, runs = synthetic(6)
    with pytest.warns(Note, match="new on all: no query of 1 group is in the run"):
        ireval.evaluate_all(qrels, runs, "AP", groups={"a": ["q1"], "b": ["q3"]})


def test_each_group_may_have_its_own_run(write, tmp_path):
    qrels = {"1": {"d": 1}, "2": {"d": 1}}
    write("a.run", "1 Q0 d 1 1 s\n2 Q0 d 1 1 s\n")
    write("b.run", "2 Q0 x 1 2 s\n2 Q0 d 2 1 s\n")
    runs = {"s": str(tmp_path / "{set}.run")}
    with pytest.warns(Note, match="no row 'all'"):
        found = ireval.evaluate_all(qrels, runs, "RR", groups={"1": "a", "2": "b"})
    assert found.means["RR"].to_dict() == {("a", "s"): 1, ("b", "s"): 0.5}


def test_many_groups_are_summarised_and_exported_whole(tmp_path):
    queries, qrels, runs = synthetic(300)
    groups = {query: f"g{number % 140}" for number, query in enumerate(queries)}
    found = ireval.compare(qrels, runs, "AP P@5", groups=groups, baseline="old")
    scored = ireval.evaluate_all(qrels, runs, "AP P@5", groups=groups)
    values = scored["all"].per_query["AP"].unstack("system")
    means = values.groupby(groups).mean()
    gains = (means["new"] - means["old"]).sort_values(ascending=False)

    def printed(result):
        assert len(str(result).splitlines()) < 70
        return re.findall(r"^g\d+", str(result), re.MULTILINE)

    assert gains[printed(found)].tolist() == pytest.approx([*gains.head(5), *gains.tail(5)])
    assert printed(scored)[0] == means.max(axis=1).idxmax()
    for result in found, scored:
        exported = {row["query_set"] for row in json.loads(result.render("json"))["means"]}
        assert exported >= {"all", *gains.index}
        assert all(f"\n{name}," in result.render("csv") for name in gains.index[::20])
    assert set(found.agreement["other_set"]) == {"all"}
    ireval.write_report(found, tmp_path / "report.html")
    assert "Largest gains and losses" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("option", [None, "weights", "clusters"])
def test_each_group_is_compared_as_it_would_be_alone(option):
    queries, qrels, runs = synthetic(24)
    runs["third"] = {query: ranking[::-1] for query, ranking in runs["old"].items()}
    options = {option: {q: 1 + int(q[1:]) % 4 for q in queries}} if option else {}
    groups = {"a": queries[:8], "b": queries[8:16], "c": queries[16:23], "d": queries[23:]}
    found = ireval.compare(qrels, runs, "AP RR DCG@5", groups=groups, **options)
    for name, own in {"all": None, **groups}.items():
        alone = ireval.compare({name: qrels}, runs, "AP RR DCG@5", queries=own, **options)
        for table, expected in (found.means, alone.means), (found.tests, alone.tests):
            rows = table[table["query_set"] == name].reset_index(drop=True)
            pd.testing.assert_frame_equal(rows, expected)
    assert "average" in set(found.tests["query_set"])


def test_a_group_without_weight_is_left_out():
    queries, qrels, runs = synthetic(6)
    weights = dict(zip(queries, [0, 0, 1, 2, 3, 0], strict=True))
    groups = {"a": queries[:2], "b": queries[2:]}
    with pytest.warns(Note, match="1 group without a query of any weight"):
        found = ireval.evaluate_all(qrels, runs, "AP", groups=groups, weights=weights)
    assert list(found) == ["all", "b"]


def test_groups_keep_their_seeds(tmp_path):
    queries, qrels, runs = synthetic(12)
    for system, step in ("a", 1), ("b", -1):
        for seed, run in enumerate(runs.values()):
            ranked = {query: ranking[::step] for query, ranking in run.items()}
            (tmp_path / f"{system}-{seed}.json").write_text(json.dumps(ranked))
    pattern, groups = str(tmp_path / "{system}-{seed}.json"), {"x": queries[:6], "y": queries[6:]}
    found = ireval.compare(qrels, pattern, "AP RR", groups=groups).tests.set_index("query_set")
    for name, own in {"all": None, **groups}.items():
        alone = ireval.compare({name: qrels}, pattern, "AP RR", queries=own).tests
        pd.testing.assert_frame_equal(found.loc[name], alone.set_index("query_set"))


@pytest.mark.parametrize("query", ["#10 envelope", "envelope"])
def test_a_table_of_queries_tells_its_comments_by_the_judged_ids(write, query):
    log = write("log.csv", f"query,searches\npen,1\n#ink,5\n{query},9\n")
    qrels, run = {"pen": {"a": 1}, query: {"a": 1}}, {"pen": ["x"], query: ["a"]}
    assert ireval.evaluate(qrels, run, "RR", weights=log)["RR"] == pytest.approx(0.9)
