"""The command line as a whole: formats, streams, exit statuses and `check`."""

import contextlib
import csv
import gzip
import io
import json
import os
import pty
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

import ireval
from ireval.cli import COMMANDS, console
from ireval.typing import Format, choices
from tests.conftest import ROOT

QRELS, RUN = ROOT / "qrels/news.txt", ROOT / "runs/news/bm25.txt"
HEAVY = "pandas scipy polars matplotlib ir_datasets jinja2"
IMPORTED = """
import sys, ireval.cli
ireval.cli.cli(standalone_mode=False)
print(sum(name.partition(".")[0] == "ireval" for name in sys.modules))
"""
IREVAL = [sys.executable, "-m", "ireval"]


def test_formats_agree(command):
    def printed(format, *more):
        return command("eval", QRELS, RUN, "--format", format, *more).stdout

    result, output = ireval.evaluate(QRELS, RUN), json.loads(printed("json", "-q"))
    assert {"P@10", "R@100"} <= set(result)
    assert {row["measure"]: row["value"] for row in output["means"]} == dict(result)
    assert list(output["per_query"][0]) == ["query_set", "system", "query_id", "measure", "value"]
    assert output["coverage"][0]["scored"] == 40
    for format, separator in ("tsv", "\t"), ("csv", ","):
        rows = list(csv.DictReader(io.StringIO(printed(format, "-q")), delimiter=separator))
        assert [float(row["value"]) for row in rows] == result.per_query.values.ravel().tolist()
    for format in "table", "markdown", "latex":
        assert f"{result['AP']:.4f}" in printed(format)


@pytest.mark.parametrize("format", choices(Format))
def test_every_command_prints_every_format(command, write, tmp_path, format):
    table = write(
        "t.csv", "item,rater,label,guess,p\n1,a,1,1,.9\n1,b,0,1,.2\n2,a,0,0,.1\n2,b,1,0,.7\n"
    )
    other = ROOT / "runs/news/dense.txt"
    for arguments in [
        ["eval", QRELS, RUN, "-q"],
        ["compare", QRELS, RUN, other, "-q"],
        ["compare", QRELS, RUN],
        ["explain", QRELS, RUN, other, "--query", "101"],
        ["explain", QRELS, RUN, RUN.parent / "../news/rerank.txt", "-q"],
        ["check", QRELS, RUN],
        ["measures"],
        ["classify", table, "--truth", "label", "--predicted", "guess", "--score", "p", "-q"],
        ["raters", table, "--predicted", "guess", "-q"],
        ["qrels", "agree", f"a={QRELS}", f"b={QRELS}", "--runs", RUN, other],
        ["qrels", "pool", other, "--depth", 2],
    ]:
        printed = command(*arguments, "--format", format).stdout
        assert "settings" in json.loads(printed) if format == "json" else printed.endswith("\n")
        assert not command(*arguments, "--format", format, "-o", tmp_path / "out").stdout
        assert (tmp_path / "out").read_text(encoding="utf-8") == printed


def test_text_stays_text(command, write):
    ids = ["=1+1", 'a"b', '"q', "x\ty", "\x1b[2J", "@a"]
    files = (
        write("q", json.dumps({q: {"d": 1} for q in ids})),
        write("r", json.dumps({q: ["d"] for q in ids})),
    )

    def read(format, separator):
        text = command("eval", *files, "-q", "-m", "RR", "--format", format).stdout
        return {row["query_id"] for row in csv.DictReader(io.StringIO(text), delimiter=separator)}

    assert read("tsv", "\t") == set(ids)
    assert read("csv", ",") == {"'" * (q[0] in "=@") + q for q in ids}
    assert "\x1b" not in command("eval", *files, "-q").stdout


def test_names_of_systems(command, write):
    text = RUN.read_bytes()
    runs = [
        write(name, text) for name in ("a/x.run.txt", "b/x.txt", "bm25.v1.2.trec", "k1=0.9.txt")
    ]
    printed = command(
        "eval",
        QRELS,
        *runs,
        f"mine={RUN}",
        "-",
        "--format",
        "json",
        "-m",
        "AP",
        stdin=gzip.compress(text),
    )
    means = json.loads(printed.stdout)["means"]
    assert [row["system"] for row in means] == [
        "a/x",
        "b/x",
        "bm25.v1.2",
        "k1=0.9",
        "mine",
        "stdin",
    ]
    assert len({row["value"] for row in means}) == 1
    assert "two inputs are named" in command("eval", QRELS, RUN, RUN, status=2).stderr


def test_bad_input_leaves_files_alone(command, write, tmp_path):
    out, bad, good = (
        write("out.csv", "before"),
        write("bad", "101 Q0 a 1 x y\n"),
        write("good", RUN.read_bytes()),
    )
    failed = command("eval", QRELS, RUN, bad, "-o", out, status=2)
    assert failed.stderr.startswith(f"error: {bad}, line 1:")
    assert "this is an input" in command("eval", QRELS, good, "-o", good, status=2).stderr
    assert "cannot write" in command("eval", QRELS, RUN, "-o", tmp_path / "no/out", status=2).stderr
    assert "No such file" in command("eval", QRELS, tmp_path / "none", status=2).stderr
    assert "swapped" in command("eval", RUN, QRELS, status=2).stderr
    assert (out.read_text(), good.read_bytes(), len(list(tmp_path.iterdir()))) == (
        "before",
        RUN.read_bytes(),
        3,
    )


def test_check_lists_every_problem_at_once(command, write):
    qrels = write("q", "t 0 a 1\nt 0 a 0\nt 0 b\nu 0 a 2\nu 0 a 2\n")
    lines = [
        "t Q0 a 1 1 x",
        "t Q0 b 2 2 x",
        "t Q0 a 3 0 x",
        "t Q0 c 4 nan x",
        "t Q0",
        "t Q0 d 5 0 x",
        "z Q0 a 1 1 x",
    ]
    output = json.loads(
        command("check", qrels, write("r", "\n".join(lines)), "--format", "json", status=1).stdout
    )
    problems = "\n".join(row["problem"] for row in output["problems"])
    for text in [
        "q, line 2",
        "q, line 3",
        "r, line 3",
        "r, line 4",
        "r, line 5",
        "missing from the run",
        "without judgments",
        "ranks disagree",
    ]:
        assert text in problems
    assert output["grades"] == [{"grade": 1, "judgments": 1}, {"grade": 2, "judgments": 1}]
    run = output["inputs"][1]
    assert (run["tied"], run["unjudged_at_10"]) == pytest.approx((1 / 5, 2 / 3))
    assert "rank score" in run["read_as"]
    assert command("check", RUN, QRELS, status=1).stdout.count("swapped") == 2
    assert "Nothing stops scoring" in command("check", QRELS, RUN).stdout


@pytest.mark.parametrize(
    "name", ["", *COMMANDS, "qrels merge", "qrels agree", "qrels pool", "qrels sample"]
)
def test_help_has_an_example(command, name):
    assert "Example:\n    ireval" in command(*name.split(), "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], "numpy pyarrow pandas"),
        (["eval", QRELS, RUN], f"{HEAVY} pyarrow.compute"),
        (["eval", QRELS, RUN, "-q", "--ties", "best", "--queries", "101,102"], HEAVY),
        (["eval", QRELS, RUN, "-q", "--ignore-self", "--format", "json"], HEAVY),
        (["eval", QRELS, RUN, "--format", "csv"], HEAVY),
        (["trec_eval", "-q", "-m", "all_trec", QRELS, RUN], HEAVY),
    ],
)
def test_only_what_is_used_is_imported(arguments, unused):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *IREVAL[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & set(unused.split())


def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run([*IREVAL, "eval", QRELS, RUN, "-q"], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")


def test_progress_on_a_terminal_and_a_quiet_interrupt():
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*IREVAL, "eval", QRELS, "-"], stdin=subprocess.PIPE, stderr=terminal, bufsize=0
    ) as process:
        os.close(terminal)
        os.set_blocking(screen, False)
        shown = b""
        for query in range(100_000):
            process.stdin.write(
                "".join(f"{query} Q0 d{n} {n} {-n} x\n" for n in range(1000)).encode()
            )
            with contextlib.suppress(BlockingIOError):
                shown += os.read(screen, 4096)
            if b"input" in shown:
                break
        process.send_signal(signal.SIGINT)
        process.stdin.close()  # Ctrl-C ends the program that feeds the pipe too
        assert process.wait(60) == 130
    with contextlib.suppress(OSError):
        shown += os.read(screen, 4096)
    os.close(screen)
    assert b"standard input: " in shown
    assert b"Traceback" not in shown


def test_the_library_leaves_the_process_as_it_was():
    program = f"""
import csv, gc, os, signal
def state():
    return csv.field_size_limit(), gc.isenabled(), dict(os.environ), signal.getsignal(signal.SIGINT)
before = state()
import ireval
ireval.evaluate({str(QRELS)!r}, {str(RUN)!r})
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "name", ["w/o tuning", "RRF (k=60)", "k=1, b=0.75", "BM25*", "f{x}", "a\\b"]
)
@pytest.mark.parametrize("path", ["run.txt", "lr=0.1/run.txt"])
def test_a_name_and_a_path_may_hold_any_sign(command, write, monkeypatch, name, path):
    monkeypatch.chdir(write("qrels.txt", "1 0 a 1\n").parent)
    write(path, "1 Q0 a 1 2.5 t\n")
    printed = command("eval", "qrels.txt", f"{name}={path}", "--format", "json").stdout
    assert json.loads(printed)["means"][0]["system"] == name
    plan = f"qrels = '../qrels.txt'\nruns = ['{name}=../{path}']\nmeasures = 'AP'"
    assert ireval.run_plan(write("plans/plan.toml", plan)).settings["systems"] == [name]


def test_a_path_with_an_equals_sign_is_no_name(command, write, monkeypatch):
    monkeypatch.chdir(write("qrels.txt", "1 0 a 1\n").parent)
    for path in "run.txt", "sweep/k=1.txt", "lr=0.1/bm25.txt":
        write(path, "1 Q0 a 1 2.5 t\n")
    assert "k=1 " in command("eval", "qrels.txt", "sweep/k=*.txt").stdout
    assert "\nbm25 " in command("eval", "qrels.txt", "lr=0.1/{system}.txt").stdout
    assert "sweep/k=run.txt: " in command("eval", "qrels.txt", "sweep/k=run.txt", status=2).stderr
    assert "error: no.txt: " in command("eval", "qrels.txt", "RRF (k=60)=no.txt", status=2).stderr


def test_a_terminal_without_a_size(monkeypatch):
    with open(os.devnull, "w") as nowhere:
        shown = []
        stream = SimpleNamespace(isatty=lambda: True, fileno=nowhere.fileno, write=shown.append)
        stream.flush = nowhere.flush
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(console, "QUIET_SECONDS", 0)
        console.Console().progress("1 of 2 runs")
    assert "1 of 2 runs" in shown[0]


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_results_print_under_any_code_page(monkeypatch, encoding):
    runs = {"old": ROOT / "runs/news/bm25.txt", "new λ": ROOT / "runs/news/rerank.txt"}
    comparison = ireval.compare(ROOT / "qrels/news.txt", runs, "AP", baseline="old")
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    print(comparison, repr(comparison), flush=True)
    printed = stream.buffer.getvalue().decode(encoding)
    assert printed.count("[0.8633]+") == printed.count("+/- significantly better/worse") == 2
    assert "new \\u03bb" in printed


def test_a_plain_evaluation_imports_few_modules():
    line = [sys.executable, "-c", IMPORTED, "eval", QRELS, RUN]
    assert int(subprocess.run(line, capture_output=True, check=True).stdout.split()[-1]) <= 80
