"""Time ireval beside its peers, alternating, and print a Markdown table of medians and peak memory.

    python benchmarks/run.py [CASE...] [--repeat 3] [--folder DIR] [--before VENV]

It needs the `bench` extra, GNU time, and trec_eval on the PATH. The Robust 2003 cases use the real
runs if IREVAL_TEST_DATA is set, and otherwise synthetic ones of the same size.
"""

import argparse
import gzip
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs

HERE = Path(__file__).parent
PYTHON = shlex.quote(sys.executable)
IREVAL, IR_MEASURES = (
    shlex.quote(str(Path(sys.executable).with_name(n))) for n in ("ireval", "ir_measures")
)
MEASURES = "'AP nDCG@10 P@10 R@1000 RR'"
TREC_MEASURES = "-c -m map -m ndcg_cut.10 -m P.10 -m recall.1000 -m recip_rank"


def script(name, *arguments):
    return shlex.join(map(str, [sys.executable, HERE / name, *arguments]))


def scoring(folder, peers, *size, flags="", **shape):
    paths = inputs.files(folder, *size, **shape)
    qrels, run, plain = (shlex.quote(str(path)) for path in (*paths, Path(folder, "unzipped.txt")))
    both = f"{qrels} {run}"
    commands = {
        "ireval": f"{IREVAL} eval {both} -m {MEASURES} {flags}",
        "trec_eval": f"trec_eval {TREC_MEASURES} {both}",
        "zcat, then trec_eval": (
            f"zcat {run} > {plain} && trec_eval {TREC_MEASURES} {qrels} {plain}"
        ),
        "ir_measures": f"{IR_MEASURES} {both} {MEASURES} {flags}",
        "pytrec_eval": script("peer.py", "pytrec_eval", *paths),
        "ranx": script("peer.py", "ranx", *paths),
        "import pyarrow.compute": f"{PYTHON} -c 'import pyarrow.compute'",
    }
    return {tool: commands[tool] for tool in ["ireval", *peers]}


def all_trec(folder):
    arguments = "-m all_trec " + shlex.join(map(str, inputs.files(folder, 6980, 1000)))
    return {"ireval": f"{IREVAL} trec_eval {arguments}", "trec_eval": f"trec_eval {arguments}"}


def list_records(folder):
    path = inputs.list_records(folder, 50_000, 100)
    both = shlex.join([str(path)] * 2)
    columns = "--qrels-columns doc_id=relevant_ids --run-columns doc_id=retrieved_ids"
    return {
        "ireval": f"{IREVAL} eval {both} {columns} -m {MEASURES}",
        "json, then pytrec_eval": script("peer.py", "lists", path),
    }


def by_offsets(folder, queries):
    paths = inputs.spans(folder, queries, 20)
    measures = "-m 'CharR CharP CharIoU RR'"
    return {
        "ireval": f"{IREVAL} eval {shlex.join(map(str, paths))} --match spans {measures}",
        "a loop with intervals": script("peer.py", "spans", *paths),
    }


def with_text(folder, match):
    path = inputs.passages(folder, 3610, 100)
    flags, peers = {
        "ids": (
            f"--qrels-columns doc_id=relevant_ids --run-columns doc_id=hits.id -m {MEASURES}",
            {"json, then pytrec_eval": script("peer.py", "log", path)},
        ),
        "answers": ("-m P@100", {"a loop with tokens": script("peer.py", "answers", path)}),
        "text": ("", {}),
    }[match]
    flags += "" if match == "ids" else f" --match {match}"
    return {"ireval": f"{IREVAL} eval {shlex.join([str(path)] * 2)} {flags}"} | peers


def system_table(folder):
    paths = inputs.system_table(folder, 20, 250, 1000, judged=200)
    return {
        "ireval": f"{IREVAL} eval {shlex.join(map(str, paths))} -m {MEASURES}",
        "pandas, then pytrec_eval": script("peer.py", "systems", *paths),
    }


def systems(folder, number, *size, **shape):
    pairs = [inputs.files(folder, *size, system=system, **shape) for system in range(number)]
    return [pairs[0][0], *(run for _, run in pairs)]


def robust(folder):
    if not (data := os.environ.get("IREVAL_TEST_DATA")):
        return systems(folder, 17, 100, 1000, judged=1000)
    packed = [Path(data, "robust03/qrels.txt.gz"), *sorted(Path(data, "robust03/runs").iterdir())]
    for path in packed:
        Path(folder, path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    return [Path(folder, path.stem) for path in packed]


def each_run(paths, command, flags=""):
    qrels, *runs = map(shlex.quote, map(str, paths))
    return {
        "ireval": f"{IREVAL} {command} {qrels} {' '.join(runs)} -m {MEASURES} {flags}",
        "trec_eval": (
            f"for run in {' '.join(runs)}; do trec_eval {TREC_MEASURES} {qrels} $run; done"
        ),
    }


def resampling(folder, test):
    paths = shlex.join(map(str, systems(folder, 3, 100_000, 10)))
    return {"ireval": f"{IREVAL} compare {paths} -m AP --test {test}"}


def all_pairs(folder):
    paths = shlex.join(map(str, systems(folder, 100, 50, 100, judged=20)))
    return {"ireval": f"{IREVAL} compare {paths} -m AP --test randomisation"}


def sliced(folder):
    paths = shlex.join(map(str, systems(folder, 3, 5000, 100)))
    groups = shlex.quote(str(inputs.groups(folder, 5000, 2000)))
    return {"ireval": f"{IREVAL} compare {paths} --groups {groups}"}


def other(folder, arguments):
    """A command without a peer, on two runs of 6,980 × 1,000 or on a large table."""
    qrels, run, second = systems(folder, 2, 6980, 1000)
    paths = {"qrels": qrels, "run": run, "second": second, "out": Path(folder, "out")}
    paths |= {"deep": inputs.files(folder, 6980, 1000, judged=300)[0]}
    paths |= {kind: inputs.table(folder, kind) for kind in ("predictions", "votes")}
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return {"ireval": f"{IREVAL} {arguments.format(**quoted)}"}


def fuse_files(folder, queries, *peers):
    _, *runs = systems(folder, 2, queries, 1000)
    output = Path(folder, "fused.txt")
    commands = {
        "ireval": f"{IREVAL} fuse {shlex.join(map(str, [*runs, '-o', output]))}",
        "ranx": script("peer.py", "fuse", output, *runs),
    }
    return {tool: commands[tool] for tool in ["ireval", *peers]}


def three_runs(folder, case):
    """Work inside Python on three dl19 runs, or on synthetic ones."""
    if data := os.environ.get("IREVAL_TEST_DATA"):
        qrels = Path(data, "trec-dl/qrels/dl19.txt")
        names = "ance", "repllama", "colbert"
        runs = [Path(data, f"trec-dl/runs/dl19/{name}.txt.gz") for name in names]
    else:
        qrels, *runs = systems(folder, 3, 43, 1000)
    paths = [qrels, *runs] if case == "tuning" else runs
    return {tool: script("in_process.py", case, tool, *paths) for tool in ["ireval", "ranx"]}


def inside(folder, case, *peers):
    paths = robust(folder) if case == "all-pairs" else []
    return {tool: script("in_process.py", case, tool, *paths) for tool in ["ireval", *peers]}


def case(title, function, *arguments, **options):
    return title, lambda folder: function(folder, *arguments, **options)


TREC = ["trec_eval"]
CASES = {
    "main": case(
        "6,980 × 1,000", scoring, [*TREC, "pytrec_eval", "ir_measures", "ranx"], 6980, 1000
    ),
    "tabs": case("The same, tab-separated", scoring, TREC, 6980, 1000, "tabs"),
    "aligned": case("The same, in aligned columns", scoring, TREC, 6980, 1000, "aligned"),
    "shuffled": case("The same, lines shuffled", scoring, TREC, 6980, 1000, "shuffled"),
    "gzip": case("The same, gzip", scoring, ["zcat, then trec_eval"], 6980, 1000, "gzip"),
    "json": case("The same, nested JSON", scoring, ["pytrec_eval"], 6980, 1000, "json"),
    "csv": case("The same, CSV", scoring, [], 6980, 1000, "csv"),
    "clueweb": case("The same, ClueWeb ids", scoring, TREC, 6980, 1000, style="clueweb"),
    "marco21": case("The same, MS MARCO v2.1 ids", scoring, TREC, 6980, 1000, style="marco21"),
    "ties": case("The same, 3 distinct scores", scoring, TREC, 6980, 1000, levels=3),
    "deep": case("The same, 300 judgments a query", scoring, TREC, 6980, 1000, judged=300),
    "all-trec": case("The same, `trec_eval -m all_trec`", all_trec),
    "tenfold": case("69,800 × 1,000", scoring, [], 69_800, 1000),
    "short": case("50,000 × 100", scoring, ["pytrec_eval"], 50_000, 100),
    "per-query": case("The same, `-q`", scoring, ["ir_measures"], 50_000, 100, flags="-q"),
    "lists": case("The same size, JSON Lines with lists of ids", list_records),
    "log": case("JSON Lines, 3,610 × 100 hits with text", with_text, "ids"),
    "answers": case("The same, `--match answers`", with_text, "answers"),
    "text": case("The same, `--match text`", with_text, "text"),
    "spans": case("100,000 × 20 chunks, `--match spans`", by_offsets, 100_000),
    "million": case("1,000,000 × 10", scoring, ["pytrec_eval"], 1_000_000, 10),
    "small": case(
        "43 × 1,000",
        scoring,
        ["ir_measures", *TREC, "import pyarrow.compute"],
        43,
        1000,
        judged=215,
    ),
    "robust": ("17 Robust 2003 runs", lambda folder: each_run(robust(folder), "eval")),
    "systems": case("One CSV file with 20 systems of 250 × 1,000", system_table),
    "500-runs": (
        "`compare`, 500 runs of 50 × 1,000",
        lambda folder: each_run(
            systems(folder, 500, 50, 1000, judged=200),
            "compare",
            "--baseline 50-1000-trec-system0-judged200",
        ),
    ),
    "randomisation": case("Randomisation, 3 runs of 100,000 queries", resampling, "randomisation"),
    "bootstrap": case("Bootstrap, the same", resampling, "bootstrap"),
    "tukey": case("Tukey HSD, the same", resampling, "tukey"),
    "100-systems": case("Randomisation, all pairs of 100 runs of 50 queries", all_pairs),
    "groups": case("`compare`, 3 runs of 5,000 × 100 in 2,000 groups", sliced),
    "check": case("`check`, 6,980 × 1,000", other, "check {qrels} {run}"),
    "explain": case("`explain`, two such runs", other, "explain {qrels} {run} {second}"),
    "report": case(
        "`compare --report`, the same", other, "compare {qrels} {run} {second} --report {out}.html"
    ),
    "pool": case(
        "`qrels pool --depth 100`, the same",
        other,
        "qrels pool {run} {second} --depth 100 --qrels {qrels} --format tsv",
    ),
    "fuse": case("`fuse`, two files of 1,000 × 1,000 into a third", fuse_files, 1000, "ranx"),
    "fuse-large": case("The same, 6,980 × 1,000", fuse_files, 6980),
    "merge": case(
        "`qrels merge`, 3 × 2 million judgments", other, "qrels merge a={deep} b={deep} c={deep}"
    ),
    "agree": case("`qrels agree`, the same", other, "qrels agree a={deep} b={deep} c={deep}"),
    "classify": case(
        "`classify`, 5 million rows",
        other,
        "classify {predictions} --truth label --predicted said --score score --positive ash",
    ),
    "split": case("`split`, the same", other, "split {predictions} -o {out} --force"),
    "raters": case("`raters`, 10 million rows of votes", other, "raters {votes}"),
    "dicts": case("Python: dicts, 6,980 × 1,000", inside, "dicts", "pytrec_eval"),
    "small-dicts": case("Python: dicts, 43 × 1,000", inside, "small-dicts", "pytrec_eval"),
    "tied-dicts": case(
        "The same, scores rounded to two decimals", inside, "tied-dicts", "pytrec_eval"
    ),
    "loop": case("Python: 2,000 `Evaluator` calls, 32 × 100", inside, "loop", "pytrec_eval"),
    "top-k": case(
        "Python: top-k array, 50,000 × 100, sparse qrels", inside, "top-k", "pytrec_eval"
    ),
    "matrix": case(
        "Python: score matrix, 2,000 × 20,000, nDCG@10", inside, "matrix", "scikit-learn"
    ),
    "frames": case("Python: pandas frames, 250 × 1,000", inside, "frames", "ir_measures"),
    "diversity": case("Python: 8 diversity measures, 200 × 1,000", inside, "diversity", "pyndeval"),
    "all-pairs": case(
        "Python: Robust 2003, all pairs, 10,000 randomisations", inside, "all-pairs", "ranx"
    ),
    "fusion": case("Python: fusing three dl19 runs by weighted sum", three_runs, "fusion"),
    "tuning": case("Python: tuning their weights in steps of 0.1", three_runs, "tuning"),
    "integer-labels": case(
        "Python: report, 5 million integer labels", inside, "integer-labels", "scikit-learn"
    ),
    "text-labels": case(
        "Python: report, 5 million text labels", inside, "text-labels", "scikit-learn"
    ),
    "auc": case("Python: AUC, 5 million scores", inside, "auc", "scikit-learn"),
    "weighted-auc": case(
        "Python: weighted AUC, 5 million scores", inside, "weighted-auc", "scikit-learn"
    ),
    "probabilities": case(
        "Python: log loss and Brier, 5 million items", inside, "probabilities", "scikit-learn"
    ),
    "alpha": case("Python: alpha, a million items × 10 votes", inside, "alpha", "krippendorff"),
    "votes": case("Python: the same, with majority and entropy", inside, "votes"),
    "dawid-skene": case(
        "Python: Dawid-Skene, a million votes, 20 iterations", inside, "dawid-skene", "crowd-kit"
    ),
}
SCIPY, PYTREC = "pandas and scipy", "pytrec_eval"
CASES |= {
    name: case(title, inside, name, peer)
    for name, title, peer in [
        ("scores-dicts", "Python: `compare_scores`, two dicts of 100,000 queries", SCIPY),
        ("scores-weights", "The same, with weights", SCIPY),
        ("scores-groups", "The same, in ten groups", SCIPY),
        ("long-dicts", "Python: dicts, 4,000 × 100, long ids and many ties", PYTREC),
        ("long-records", "The same, as records with hits", PYTREC),
        ("long-json", "The same, in one JSON document", PYTREC),
        ("long-check", "`check` on those dicts", PYTREC),
        ("long-explain", "`explain` on two such dicts", PYTREC),
        ("long-overlap", "`overlap`, the same, Jaccard@10", "a loop"),
        ("long-fuse", "`fuse`, the same, back into dicts", "a loop"),
    ]
}
QUICK = [
    "main",
    "small",
    "robust",
    "short",
    "lists",
    "small-dicts",
    "loop",
    "top-k",
    "long-records",
]
ROUNDS = 3
SLOWER = 1.1


def measure(command):
    """Seconds and peak MB. GNU time gives the peak: our own child would inherit ours."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", "sh", "-c", command], capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        print(f"{command[:200]} failed:\n{done.stderr.decode()}", file=sys.stderr)
        sys.exit(2)
    return float(done.stdout) if "in_process.py" in command else seconds, int(
        done.stderr.split()[-1]
    ) / 1024


def in_environment(command, environment):
    own = str(Path(sys.executable).parent)
    return command.replace(own, str(environment.resolve() / "bin"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--repeat", type=int, default=ROUNDS)
    parser.add_argument("--quick", action="store_true", help="the main rows, without the peers")
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "ireval-benchmark")
    )
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument(
        "--before",
        type=Path,
        metavar="VENV",
        help="also time the ireval in this environment, and exit 1 if a row is a tenth slower",
    )
    options = parser.parse_args()
    if options.before and options.repeat < ROUNDS:
        parser.error(f"--before needs at least {ROUNDS} rounds")
    if options.before and not (options.before / "bin/ireval").exists():
        parser.error(f"{options.before} has no ireval")
    options.folder.mkdir(exist_ok=True)
    slower, is_alone = [], options.alone or options.quick
    print("| Work | ireval | Peer | Peer's figures | Peer's time ÷ ours |\n|---|--:|---|--:|--:|")
    for name in options.cases or (QUICK if options.quick else CASES):
        title, prepare = CASES[name]
        commands = list(prepare(options.folder).items())[: 1 if is_alone else None]
        if options.before:
            commands.append(("earlier release", in_environment(commands[0][1], options.before)))
        measure(commands[0][1])  # so that every tool finds the files in memory
        rounds = [[measure(command) for _, command in commands] for _ in range(options.repeat)]
        medians = [
            tuple(map(statistics.median, zip(*own, strict=True)))
            for own in zip(*rounds, strict=True)
        ]
        ours, *theirs = (f"{seconds:.3g} s, {peak:,.0f} MB" for seconds, peak in medians)
        peers = [
            f"{tool} | {figures} | {seconds / medians[0][0]:.2f}"
            for (tool, _), figures, (seconds, _) in zip(
                commands[1:], theirs, medians[1:], strict=True
            )
        ]
        for place, peer in enumerate(peers or [" | | "]):
            print(f"| {title} | {ours} | {peer} |" if not place else f"| | | {peer} |", flush=True)
        if options.before and medians[0][0] > SLOWER * medians[-1][0]:
            slower.append(name)
    if slower:
        sys.exit(f"More than a tenth slower than the earlier release: {', '.join(slower)}")


if __name__ == "__main__":
    main()
