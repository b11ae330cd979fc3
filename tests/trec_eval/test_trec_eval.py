"""The drop-in, byte for byte."""

import shutil
import subprocess

import pytest

from tests import generated
from tests.conftest import ROOT

# The arguments behind each file in tests/golden.
GOLDEN = {
    "official": "qrels/news.txt runs/news/bm25.txt",
    "all": "-m all_trec qrels/news.txt runs/news/dense.txt",
    "level": "-c -l2 -M20 -m all_trec qrels/forum.txt runs/forum/rerank.txt",
    "judged": "-q -J -m map -m ndcg_cut.10 -m rbp -m iprec_at_recall -m set_F "
    "qrels/forum.txt runs/forum/dense.txt",
}

PARAMETERS = (
    "-q -miprec_at_recall..10,.20,.25,.75,.50 -m P.5,7,3 -m recall.20,2000 -m "
    "Rprec_mult.5.0,0.2,0.35 "
    "-mutility.2,-1,0,0 -m 11pt_avg..25,.5,.75 -mndcg.1=3,2=9,4=4.5 -mndcg_cut.10,20,23.4 "
    "-msuccess.2,5,20 qrels.test results.test"
)


@pytest.mark.parametrize("version", [9, 10])
@pytest.mark.parametrize("name", GOLDEN)
def test_golden_output_for_the_sample(command, monkeypatch, name, version):
    monkeypatch.chdir(ROOT)
    arguments = GOLDEN[name]
    if version == 9:
        arguments = arguments.replace("-m rbp ", "")  # it is new in 10
    printed = command("trec_eval", "--as", version, *arguments.split()).stdout_bytes
    expected = (ROOT / f"tests/golden/trec_eval-{version}/{name}.txt").read_bytes()
    assert printed.splitlines(True) == expected.splitlines(True)


@pytest.mark.parametrize("version", [9, 10])
def test_set_f_rounds_as_the_program_does(command, write, version):
    """With 11 of 14 relevant documents among 50, F is exactly 0.34375."""
    qrels = write("q", "".join(f"t 0 d{n} 1\n" for n in range(14)))
    run = write("r", "".join(f"t Q0 d{n} 0 {n} tag\n" for n in range(3, 53)))
    printed = command("trec_eval", "--as", version, "-mset_F", qrels, run).stdout
    assert printed.split() == ["set_F", "all", "0.3437"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("qrels.test results.test", "out.test"),
        ("qrels.test.with-comments results.test", "out.test"),
        ("-m all_trec qrels.test results.test", "out.test.a"),
        ("-m all_trec -q qrels.test results.test", "out.test.aq"),
        ("-m all_trec -q -c qrels.test results.trunc", "out.test.aqc"),
        ("-m all_trec -q -c -M100 qrels.test results.trunc", "out.test.aqcM"),
        ("-m all_trec -mrelstring.20 -q -l2 qrels.rel_level results.test", "out.test.aql"),
        (PARAMETERS, "out.test.meas_params"),
    ],
)
def test_version_10(data, command, monkeypatch, arguments, expected):
    monkeypatch.chdir(data / "trec_eval")
    printed = command("trec_eval", *arguments.split()).stdout_bytes
    assert printed.splitlines(True) == (data / "trec_eval" / expected).read_bytes().splitlines(True)


@pytest.mark.parametrize("system", ["bm25", "bm25+rm3+bert"])
def test_version_9(data, command, system):
    folder, options = data / "dl-hard", "--as 9 -l 2 -c -M1000 -q -m all_trec"
    printed = command(
        "trec_eval", *options.split(), folder / "qrels.txt", folder / f"runs/{system}.txt.gz"
    )
    assert printed.stdout_bytes.splitlines(True) == (
        folder / f"published/{system}.txt"
    ).read_bytes().splitlines(True)


@pytest.mark.skipif(not shutil.which("trec_eval"), reason="trec_eval 9.0.8 is not installed")
@pytest.mark.parametrize(
    "options",
    [
        "",
        "-q -m all_trec",
        "-qc -l2 -m all_trec",
        "-q -J -M7 -m all_trec",
        "-nq -m set",
        "-o -q -m map.5 -m recip_rank.10 -m bpref.x -m P.5",
        "-c -N 500 -m utility.2,-1,-3,0.01 -m set_F.0.5 -m official -m P.7",
        "-q -m ndcg.0=-1,1=4.5 -m G.1=2,2=7 -m Rndcg.2=9 -m ndcg_rel.1=4 -m relstring.30",
        "--query_eval_wanted --level_for_rel=3 --measure map --Max_retrieved_per_topic 5",
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_against_the_program(command, write, seed, options):
    qrels, run = generated.case(seed, grades=(-1, 0, 0, 1, 2, 3, 12))
    for query in run:  # under -J, trec_eval prints -nan for a ranking that is left empty
        qrels[query]["known"], run[query]["known"] = 0, 9
    files = write("q", generated.qrels_text(qrels)), write("r", generated.run_text(run))
    theirs = subprocess.run(
        ["trec_eval", *options.split(), *files], capture_output=True, check=True
    )
    ours = command("trec_eval", "--as", "9", *options.split(), *files)
    assert ours.stdout_bytes.splitlines(True) == theirs.stdout.splitlines(True)


@pytest.fixture
def small(write):
    run = "t Q0 a 1 0.700000002 one extra\n# note\nt Q0 b x 0.700000001 two\n\n# end\n"
    return write("q", "t 0 a 1\n"), write("r", run)


def test_precision_comments_extra_fields_and_standard_input(command, small):
    qrels, run = small
    lines = command("trec_eval", "-mrunid", "-mmap", qrels, "-", stdin=run.read_bytes()).stdout
    assert lines.split() == ["runid", "all", "two", "map", "all", "1.0000"]
    assert "0.5000" in command("trec_eval", "--as", 9, "-mmap", *small).stdout


def test_a_second_list_of_cutoffs_is_not_ignored(command, small):
    printed = command("trec_eval", "-m", "P.10", "-m", "P.5", *small).stdout
    assert printed.split()[::3] == ["P_5", "P_10"]


@pytest.mark.parametrize(
    ("options", "qrels", "message"),
    [
        ("", "t 0 a 1\nu 0 a 1\n", "Give -c"),
        ("", "t 0 a 1.5\n", "line 1: trec_eval would cut the grade 1.5"),
        ("", "t 0 a 1\nt 0 a 2\n", "belong to `ireval eval`"),
        ("-Z z", "t 0 a 1\n", "not supported"),
        ("-R prefs", "t 0 a 1\n", "not supported"),
        ("-m all_prefs", "t 0 a 1\n", "not supported"),
        ("-m map_avgjg", "t 0 a 1\n", "not supported"),
        ("-m binG.1=2", "t 0 a 1\n", "no parameter"),
        ("-m rbp.q=1", "t 0 a 1\n", "takes p and gains"),
        ("-m rbp.1=x", "t 0 a 1\n", "gains must be"),
        ("--as 9 -c", "u 0 a 1\n", "no query in common"),
        ("", "u 0 a 1\n", "no query in common"),
        ("-m P.x", "t 0 a 1\n", "takes numbers"),
        ("-m ndgc", "t 0 a 1\n", "Did you mean"),
        ("--as 9 -m rbp", "t 0 a 1\n", "has no measure"),
    ],
)
def test_refusals(command, write, small, options, qrels, message):
    result = command("trec_eval", *options.split(), write("q", qrels), small[1], status=2)
    assert message in result.stderr
    assert not result.stdout


def test_an_ignored_cutoff_gets_a_note(command, small):
    result = command("trec_eval", "-o", "--as", 9, "-m", "map.1", "-m", "map", *small)
    assert result.stdout.split() == ["map", "all", "0.5000"]
    assert "write map_cut.1" in result.stderr


def test_version_10_scores_a_run_without_a_judged_query(command, write, small):
    result = command("trec_eval", "-c", "-m", "all_trec", write("other", "u 0 a 1\n"), small[1])
    values = dict(line.split()[::2] for line in result.stdout.splitlines())
    assert (values["num_q"], values["num_rel"], values["map"]) == ("1", "1", "0.0000")
    assert "none of the judged queries" in result.stderr


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        ("p=0.5,1=1,2=4", 0.5 * (1 / 4 + 1 / 2)),
        ("1=0.2,2=0.4,p=0.5", 0.5 * (0.2 + 0.4 / 2)),
        ("1=0", 0.1 * 0.9),
        ("p=0.5,3=3", 0.5 * (1 / 3 + 2 / 3 / 2)),
        ("p=0.5,0=-2", 0.5 * (3 / 4 + 1 / 2)),
    ],
)
def test_gains_for_rbp(command, write, parameter, expected):
    qrels = write("q", "t 0 a 1\nt 0 b 2\nt 0 c 0\n")
    run = write("r", "t Q0 a 1 4 r\nt Q0 b 2 3 r\nt Q0 c 3 2 r\nt Q0 d 4 1 r\n")
    printed = command("trec_eval", "-m", f"rbp.{parameter}", qrels, run).stdout
    assert printed.split() == [f"rbp_{parameter}", "all", f"{expected:.4f}"]
