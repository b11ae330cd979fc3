"""Every option of every command changes the output or is refused, and is declared once."""

import inspect
import json
import random
import re
import shlex
from collections import namedtuple
from pathlib import Path
from typing import get_type_hints
from unittest.mock import patch

import click
import pandas as pd
import pytest
from click.testing import CliRunner

import ireval
from ireval import InputError, classification, raters
from ireval.cli import cli
from ireval.cli.flags import Command
from ireval.fusion.registry import METHODS
from ireval.measures import registry
from ireval.options import analysis, labels, scoring
from ireval.options.scoring import stated
from ireval.typing import Format, choices
from tests.conftest import ROOT


def commands_of(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands_of(command, f"{name} ")
        elif isinstance(command, Command):  # trec_eval has the options of its model
            yield prefix + name, command


COMMANDS = dict(commands_of(cli))
EVERY_OPTION = [(name, option) for name, own in COMMANDS.items() for option in own.flags]


def synthetic_files():
    """Runs with ties, passages, the query's own id, and ranks that disagree with the scores."""
    rng, queries = random.Random(1), [f"q{number}" for number in range(24)]
    docs = ["d0", "d1", "d2", "d3", "d4", "d5", "d6", "d1#a", "d2#a", "d3#b"]
    files = {}
    for name in "qrels", "judge", "third":
        rows = [
            f"{q} 0 {doc} {rng.choice([0, 0, 1, 2])}" for q in queries for doc in [q, *docs[:5]]
        ]
        files[name] = rows
    for name in "abc":
        files[name] = []
        for query in queries:
            scores = sorted((rng.randrange(2, 14) + 0.5 for _ in range(8)), reverse=True)
            scores[:2] = scores[1::-1]
            ranking = enumerate(zip(rng.sample([query, *docs], 8), scores, strict=True), 1)
            files[name] += [f"{query} Q0 {doc} {rank} {score} x" for rank, (doc, score) in ranking]
    files["people"] = files["judge"][: 6 * 12]
    files["seen"] = [f"{query} d1" for query in queries]
    files["parents"] = [f"{doc} {doc.partition('#')[0]}" for doc in [*queries, *docs]]
    files["texts"] = ["id\ttext", *(f"{name}\tAbout {name}" for name in [*queries, *docs])]
    files["log"] = ["query_id,weight,cluster,set"]
    files["log"] += [f"{q},{n**3 + 1},c{n // 4},s{n % 2}" for n, q in enumerate(queries)]
    for name, size in ("saved", 12), ("labelled", 24):
        files[name] = ["query_id,system,cost,price"]
        files[name] += [
            f"{q},{s},{rng.random()},{rng.random()}" for q in queries[:size] for s in "ab"
        ]
    files["items"] = ["truth,old,new,mid,p,other_p,weight,part,source"]
    for number in range(80):
        truth = number % 2
        guesses = [truth if rng.random() < skill else 1 - truth for skill in (0.6, 0.8, 0.7)]
        scores = [round((rng.random() + truth / 2) / 1.5, 3) for _ in range(2)]
        cells = truth, *guesses, *scores, 1 + number % 5, "xy"[number < 30], number // 4
        files["items"].append(",".join(map(str, cells)))
    files["votes"] = ["clip,r1,r2,r3,r4"]
    files["votes"] += [",".join([str(n % 3 + 10 * n), *rng.choices("123", k=4)]) for n in range(30)]
    files["facts"] = ["system,label,cost", "a,One,3", "b,Two,5", "c,Three,9"]
    files["guesses"] = ["guess", *rng.choices("123", k=30)]
    files["plan.toml"] = ["qrels = 'qrels'", "runs = ['a', 'b']", "measures = 'RR'"]
    files["own.py"] = [
        "import ireval",
        "@ireval.measure('Own')",
        "def own(ranking): return ranking.retrieved / 10",
        "@ireval.fusion_method",
        "def counted(candidates): return candidates.present.sum(axis=1)",
    ]
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}


FILES = synthetic_files()
RUNS, JUDGES = ("a", "b", "c"), ("qrels", "judge", "third")
LINES = {
    "eval": "qrels a b",
    "compare": "qrels a b c",
    "select": "qrels a b c",
    "explain": "qrels a b",
    "fuse": "a b c",
    "overlap": "a b",
    "check": "qrels a",
    "measures": "",
    "classify": "items --truth truth --predicted old new mid",
    "split": "items -o parts",
    "raters": "votes --layout raters --item clip",
    "qrels merge": "qrels judge third",
    "qrels agree": "qrels judge --runs a b c",
    "qrels pool": "a b --depth 3 --qrels qrels",
    "qrels sample": "qrels --size 6 --runs a b",
}

# The option's value, the words that it needs beside it, another line, and changes to the files.
Case = namedtuple("Case", "value beside line changes", defaults=["", "", None, {}])


def changing(names, pattern, replacement, times=0):
    return {name: re.sub(pattern, replacement, FILES[name], count=times) for name in names}


TWICE = changing(RUNS + JUDGES, r"(.*) ([\d.]+)( x)?\n", r"\g<0>\1 9\3\n", 1)
HASHED = changing(RUNS + JUDGES, "q3 ", "#q3 ")
WORDS = changing(JUDGES, r"(?m)1$", "good")
CHUNKS = {
    name: "query_id,doc_id,rank,score,text\n"
    + re.sub(r"(\S+) Q0 (\S+) (\S+) (\S+) x", r"\1,\2,\3,\4,about \2", FILES[name])
    for name in RUNS
}
CHUNKS["qrels"] = "query_id,doc_id,relevance,text\n" + re.sub(
    r"(\S+) 0 (\S+) (\S+)", r"\1,\2,\3,\2", FILES["qrels"]
)
DRAWING = "--test randomisation"
SAVED = "--scores saved -m cost"
CASES = {
    "measures": Case("P@2"),
    "measure": Case("P@2"),
    "imports": Case("own.py", "-m Own"),
    "duplicates": Case("best", changes=TWICE),
    "hash_lines": Case("comment", changes=HASHED),
    "qrels_columns": Case(
        "'doc_id - query_id relevance'", changes=changing(JUDGES, r"(\S+) 0 (\S+)", r"\2 0 \1")
    ),
    "run_columns": Case("'query_id - doc_id rank - -'"),
    "grades": Case("0=2,1=0,2=1"),
    "order": Case("ascending"),
    "exclude": Case("seen"),
    "depth": Case("2"),
    "parents": Case("parents"),
    "parent_separator": Case("'#'"),
    "ignore_self": Case(),
    "queries": Case(",".join(f"q{number}" for number in range(9))),
    "rel": Case("2"),
    "ties": Case("best"),
    "match": Case("answers", changes=CHUNKS),
    "max_chars": Case("10", "--match answers", changes=CHUNKS),
    "check max_chars": Case("999", "--match answers", changes=CHUNKS),
    "weights": Case("log:weight"),
    "clusters": Case("log:cluster"),
    "groups": Case("log:set"),
    "allow_missing": Case(
        line="'{set}.qrels' 'a.{set}' 'b.{set}'",
        changes={
            "x.qrels": FILES["qrels"],
            "y.qrels": FILES["judge"],
            "a.x": FILES["a"],
            "a.y": FILES["a"],
            "b.x": FILES["b"],
        },
    ),
    "model_qrels": Case("qrels", line="people a b"),
    "baseline": Case("b"),
    "test": Case("sign"),
    "correction": Case("none"),
    "level": Case("0.4"),
    "samples": Case("99", DRAWING),
    "seed": Case("1", DRAWING),
    "fail_below": Case("AP=0.9"),
    "fail_if_worse": Case("0.01", "--baseline a"),
    "gate": Case("unproven", "--baseline a --fail-if-worse 0.01"),
    "detect": Case("0.05"),
    "power": Case("0.5"),
    "precision": Case("0.01", "--model-qrels qrels", "people a b"),
    "folds": Case("3"),
    "scores": Case(line="saved -m cost --better lower"),
    "columns": Case(
        "query_id=asked", "--better lower", SAVED, changing(["saved"], "query_id", "asked")
    ),
    "better": Case("cost=lower", "--fail-below cost=1", SAVED),
    "model_scores": Case("labelled", line=SAVED),
    "qrels": Case("judge", line="a b"),
    "plan": Case("plan.toml", line=""),
    "scheduler": Case("unknown://scheme"),
    "output": Case("out.txt"),
    "force": Case(beside="-o out.txt", changes={"out.txt": FILES["qrels"]}),
    "format": Case("csv"),
    "details": Case(),
    "digits": Case("3"),
    "percent": Case(),
    "show": Case("all"),
    "sort": Case("score", line="qrels c b a"),
    "rows": Case("sets"),
    "caption": Case("Ours"),
    "label": Case("tab:ours"),
    "systems": Case("facts"),
    "plot": Case("plot.svg"),
    "select plot": Case("plot.svg", "--systems facts --x cost"),
    "x": Case("cost", "--systems facts --plot plot.png"),
    "plot_kind": Case("cutoffs", "--plot plot.png"),
    "report": Case("report.html"),
    "query_text": Case("texts", "--report report.html"),
    "doc_text": Case("texts", "--report report.html"),
    "explain query_text": Case("texts"),
    "explain doc_text": Case("texts", "--query q1"),
    "explain rel": Case("2", "-m RR"),
    "query": Case("q1"),
    "top": Case("2"),
    "limit": Case("2"),
    "select rel": Case("2", "-m AP"),
    "select seed": Case("1", DRAWING),
    "select better": Case("cost=lower", line=SAVED),
    "select allow_missing": Case(
        beside="--better lower", line=SAVED, changes=changing(["saved"], "q1,a.*\n", "")
    ),
    "overlap measures": Case("Jaccard"),
    "measures imports": Case("own.py", line="Own"),
    "check rel": Case("2"),
    "check ties": Case(
        "best",
        changes=changing(
            ["a"],
            r"(?m)^(q\d+) .* 8 .*",
            lambda row: "\n".join(
                [row[0], *(f"{row[1]} Q0 z{n} {n + 9} {row[0].split()[4]} x" for n in range(9))]
            ),
        ),
    ),
    "fuse imports": Case("own.py", "--method counted"),
    "fuse method": Case("borda"),
    "fuse weights": Case("1,2,3"),
    "fuse rel": Case("2", "-m AP"),
    "fuse seed": Case("1"),
    "norm": Case("zscore", "--method sum"),
    "fuse missing": Case("lowest", "--method sum --norm none"),
    "k": Case("1"),
    "p": Case("0.5", "--method rbc"),
    "name": Case("ours"),
    "tune": Case("qrels"),
    "over": Case("k", "--method rrf"),
    "step": Case("0.5"),
    "out_of_fold": Case("out.txt"),
    "truth": Case("old", line="items --predicted new"),
    "classify predicted": Case("old", line="items --truth truth --score p"),
    "score": Case("p"),
    "by": Case("part"),
    "positive": Case("0"),
    "separator": Case("';'"),
    "ignore": Case("0"),
    "threshold": Case("0.5", "--score p"),
    "target": Case("recall=0.9", "--score p"),
    "auc_interval": Case("delong", "--score p"),
    "classify weights": Case("weight"),
    "classify baseline": Case("new"),
    "classify measures": Case("MCC"),
    "classify samples": Case("99", "--score p --target recall=0.9"),
    "classify seed": Case("1", "--score p --target recall=0.9"),
    "classify clusters": Case("source"),
    "classify fail_if_worse": Case("0.01", "--baseline new"),
    "classify gate": Case("unproven", "--baseline new --fail-if-worse 0.01"),
    "confidence": Case("p p other_p"),
    "bins": Case("3", "--score p -m ECE"),
    "classify fail_below": Case("accuracy=0.9"),
    "exact_labels": Case(changes=changing(["items"], "\n1,", "\nNA,")),
    "split output": Case("elsewhere", line="items"),
    "split force": Case(changes={"parts/train.txt": "Earlier."}),
    "split seed": Case("1"),
    "split label": Case("part"),
    "split qrels_columns": Case("'doc_id - query_id relevance'", line="qrels -o parts"),
    "training_factor": Case("0.5"),
    "stratify": Case(),
    "split header": Case(line="guesses -o parts", changes={"guesses": "1,2\n3,4\n5,6\n7,8\n9,0\n"}),
    "group": Case("source"),
    "layout": Case("raters", line="votes --item clip"),
    "item": Case("clip", line="votes --layout raters"),
    "header": Case(
        line="votes --layout raters --item 1", changes=changing(["votes"], "clip.*\n", "")
    ),
    "raters columns": Case("r1 r2"),
    "classes": Case("2,1,3", "--scale ordinal"),
    "missing": Case("3"),
    "raters exact_labels": Case(changes=changing(["votes"], ",3", ",NA")),
    "predicted": Case("r4"),
    "predictions": Case("guesses", line="votes --layout raters --columns r1 r2 r3"),
    "scale": Case("ordinal"),
    "method": Case("dawid-skene"),
    "raters ties": Case("highest"),
    "raters seed": Case("1", "--ties random -q"),
    "qrels agree runs": Case("a b", line="qrels judge"),
    "qrels agree correction": Case("none", "--level 0.4"),
    "qrels pool depth": Case("2", line="a b"),
    "qrels pool qrels": Case("judge", line="a b --depth 3"),
    "qrels pool query_text": Case("texts"),
    "qrels pool doc_text": Case("texts"),
    "qrels pool grades": Case("0=0,good=1,2=2", changes=WORDS),
    "qrels sample grades": Case("0=0,good=1,2=2", changes=WORDS),
    "budget": Case("2"),
    "size": Case("2", line="qrels"),
    "qrels sample runs": Case("a", line="qrels --size 6"),
    "qrels sample seed": Case("1"),
}
# Pooling ten deep takes every document of these runs, and the judges' conclusions rarely change.
BESIDE = {"qrels sample": "--depth 3", "qrels agree": "-m nDCG@10 -m AP -m RR --level 0.4"}


@pytest.fixture
def run(tmp_path_factory, monkeypatch):
    """Runs a command beside the files, and gives its status, output, messages and new files."""

    def run(name, line, changes=()):
        monkeypatch.chdir(tmp_path_factory.mktemp("run"))
        files = {Path(file): text for file, text in (FILES | dict(changes)).items()}
        for path, text in files.items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        result = CliRunner().invoke(cli, shlex.split(f"{name} {line}"), catch_exceptions=False)
        assert "Traceback" not in result.stderr
        flags = {flag for own in COMMANDS[name].params for flag in own.opts + own.secondary_opts}
        advised = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", result.stderr))
        assert advised <= flags | {"--help"}, result.stderr
        made = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        new = {path: own for path, own in made.items() if own != files.get(path, "").encode()}
        return result.exit_code, result.stdout, result.stderr, new

    with patch.dict(registry.DEFINITIONS), patch.dict(registry.SPELLINGS), patch.dict(METHODS):
        yield run


def case_of(name, option):
    """The line without the option, the option's words, and the changes to the files."""
    case = CASES.get(f"{name} {option}", CASES.get(option))
    assert case, f"add a case for {option} to CASES"
    flag = COMMANDS[name].flags[option].spelling
    line = f"{LINES[name] if case.line is None else case.line} {case.beside}"
    plain_fusion = {
        *analysis.FusionOptions.declared,
        "method",
        "imports",
        "output",
        "force",
        "tune",
    }
    if name == "fuse" and option not in plain_fusion:
        line += " --tune qrels"
    if name in BESIDE and case.line is None and flag not in BESIDE[name] + case.beside:
        line += " " + BESIDE[name].replace(
            "--level 0.4", "" if "--level" in line else "--level 0.4"
        )
    return line, f"{flag} {case.value}", case.changes


def prints_a_table(name, line):
    return "format" in COMMANDS[name].flags and (name != "fuse" or "--tune" in line)


@pytest.mark.parametrize(("name", "option"), EVERY_OPTION)
def test_each_option_changes_the_output(run, name, option):
    line, words, changes = case_of(name, option)
    declared = COMMANDS[name].flags[option].declared

    def outcome(line):
        """Without the settings and the messages, which may only repeat the option."""
        as_json = "json" in (declared.formats or ["json"]) and option not in ("format", "details")
        if prints_a_table(name, line) and option != "format":
            line += " --format json" if as_json else " --format latex"
        status, printed, messages, files = run(name, line, changes)
        if printed.startswith('{"settings"'):
            printed = json.loads(printed) | {"settings": None}
        files = {path: re.sub(rb"(?s)<pre id.*?</pre>", b"", own) for path, own in files.items()}
        return (status, printed, files), messages

    (without, _), (found, messages) = outcome(line), outcome(f"{line} {words}")
    assert found != without
    expected = {"scheduler": 2, "gate": 1, "fail_below": 1, "fail_if_worse": 1}.get(option, 0)
    assert found[0] == expected, messages


@pytest.mark.parametrize(("name", "option"), EVERY_OPTION)
def test_a_repeat_adds_up_or_is_refused(run, name, option):
    line, words, changes = case_of(name, option)
    if not COMMANDS[name].flags[option].multiple:
        status, _, messages, files = run(name, f"{line} {words} {words}", changes)
        assert (status, files) == (2, {})
        assert "is given 2 times" in messages


@pytest.mark.parametrize(
    ("name", "option"),
    [
        (name, option)
        for name, option in EVERY_OPTION
        if COMMANDS[name].flags[option].declared.states
        and name in ("eval", "compare", "select", "explain", "fuse", "overlap", "qrels agree")
    ],
)
def test_what_changes_scores_is_stated_in_every_format(run, name, option):
    line, words, changes = case_of(name, option)
    line += " --tune qrels" if not prints_a_table(name, line) else ""
    printed = {
        format: run(name, f"{line} {words} --format {format}", changes)[1]
        for format in choices(Format)
    }
    phrases = stated(json.loads(printed.pop("json"))["settings"]).values()
    assert len(phrases) == (2 if option == "max_chars" else 1)  # which needs a match
    for text in printed.values():
        assert all(re.sub(r"\W", "", own) in re.sub(r"\W", "", text) for own in phrases)


@pytest.mark.parametrize(
    "line",
    [
        "eval qrels a --plot-kind cutoffs",
        "eval qrels a --force",
        "eval qrels a --digits 2 --format csv",
        "eval qrels a -m DCG --percent",
        "compare qrels a b --plot-kind differences",
        "compare qrels a b --detect 0.05 -o out.csv",
        "compare qrels a b --label ours",
        "compare qrels a b --samples 100",
        "compare qrels a b --seed 0",
        "compare qrels a b --test tukey --correction bh",
        "compare qrels a b --gate drop",
        "compare qrels a b --better lower",
        "compare qrels a b --query-text texts",
        "compare --scores saved --ties id",
        "select qrels a b --allow-missing",
        "select qrels a b --test sign --format csv",
        "qrels agree qrels judge -q --format csv",
        "classify items --truth truth --score p -q",
        "select qrels a b --folds log:set --seed 1",
        "explain qrels a --doc-text texts",
        "explain qrels a -q --limit 3",
        "check qrels --depth 3",
        "fuse a b --norm zscore",
        "fuse a b --folds 3",
        "fuse a b --format json",
        "fuse a b --tune qrels --name ours",
        "fuse a b --tune qrels --method rrf --over k --step 0.5",
        "fuse a b --tune qrels --method rrf --over k --k 5",
        "classify items --truth truth --predicted old new --seed 1",
        "classify items --truth truth --predicted old --auc-interval delong",
        "classify items --truth truth --predicted old --correction bh",
        "split qrels -o parts --label truth",
        "raters votes --layout raters --item clip --seed 1",
        "qrels agree qrels judge --depth 3",
        "qrels agree qrels judge --test sign",
        "qrels pool a --depth 3 --grades 1=2",
        "qrels sample qrels --size 3 --ignore-self",
    ],
)
def test_an_option_without_effect_is_refused(run, line):
    name = next(each for each in COMMANDS if line.startswith(each + " "))
    status, printed, messages, files = run(name, line.removeprefix(name))
    assert (status, printed, files) == (2, "", {})
    assert re.search("no effect|needs|takes no|is for", messages)


def test_python_and_plans_get_a_note_for_an_option_without_effect(run):
    status, _, messages, _ = run(
        "compare", "--plan plan.toml", {"plan.toml": FILES["plan.toml"] + "seed = 1"}
    )
    assert status == 0
    assert "note: seed has no effect on the paired t test" in messages
    with pytest.warns(ireval.Note, match="samples has no effect"):
        ireval.compare("qrels", ["a", "b"], samples=100)


FAULTS = {
    "a repeat": TWICE,
    "a line with a hash": HASHED,
    "distances": changing(RUNS, r"(\d) [\d.]+ x", r"\1 \1.5 x"),
    "fractions": changing(JUDGES, r"(?m)1$", "0.5"),
    "words": WORDS,
    "own ids": changing(RUNS, r"(?m)^(q\d+) Q0 \S+ 1 \S+(.*\n)", r"\1 Q0 \1 1 99\2")
    | changing(JUDGES, r"(?m)^(q\d+) 0 \1 .*\n", ""),
    "a cut run": changing(["a"], r"(?m)^.* Q0 \S+ [4-8] .*\n", ""),
    "other columns of runs": changing(RUNS, r" Q0 (\S+) (\d) (\S+) x", r" \1 7 \2 3 \3 4"),
    "other columns of qrels": changing(JUDGES, r" 0 (\S+) (\d)", r" \1 7 \2 3 4"),
    "swapped files": {"qrels": FILES["a"], "a": FILES["qrels"]},
    "few queries": changing(RUNS + JUDGES, r"(?m)^q([2-9]|\d\d) .*\n", ""),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "name", [name for name in COMMANDS if "duplicates" in COMMANDS[name].flags]
)
def test_advice_names_only_options_of_that_command(run, name, fault):
    for line in [LINES[name], *(["a b --tune qrels"] if name == "fuse" else [])]:
        assert run(name, line, FAULTS[fault])[0] in (0, 1, 2)  # which checks the messages


def test_every_flag_that_the_source_names_exists():
    flags = {flag for own in COMMANDS.values() for each in own.params for flag in each.opts}
    for path in (ROOT / "ireval").rglob("*.py"):
        named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+(?![\w{-])", path.read_text("utf-8")))
        assert named <= flags | {"--help", "--version", "--as", "--nosummary"}, path


@pytest.mark.parametrize("name", COMMANDS)
def test_short_help_fits_a_screen_and_long_help_has_everything(command, name):
    brief, full = (command(*name.split(), flag).stdout for flag in ("-h", "--help"))
    assert len(brief.splitlines()) <= 45
    assert "Example:\n    ireval" in brief
    assert all(
        re.search(rf"\n  (-\w, )?{flag.spelling} ", full) for flag in COMMANDS[name].flags.values()
    )


# Each function, with the group of options and the command that stand for it.
FUNCTIONS = [
    (ireval.evaluate_all, scoring.EvalOptions, "eval"),
    (ireval.compare, analysis.ComparisonOptions, "compare"),
    (ireval.select, analysis.ChoiceOptions, "select"),
    (ireval.explain, scoring.ExplainOptions, "explain"),
    (ireval.fuse, analysis.FusionOptions, "fuse"),
    (ireval.tune_fusion, analysis.TuningOptions, None),
    (ireval.overlap, scoring.RankOptions, "overlap"),
    (ireval.check, scoring.ScoringOptions, "check"),
    (ireval.Result.styled, scoring.StyleOptions, None),
    (ireval.Comparison.styled, analysis.TableOptions, None),
    (classification.compare, labels.ClassifierOptions, None),
    (classification.classify, labels.ClassifierOptions, "classify"),
    (classification.evaluate, labels.ReportOptions, None),
    (classification.split_file, None, "split"),
    (raters.summarise, labels.TruthOptions, "raters"),
    (raters.merge_qrels, analysis.MergeOptions, "qrels merge"),
    (raters.compare_qrels, analysis.AgreementOptions, "qrels agree"),
    (raters.pool, analysis.PoolOptions, "qrels pool"),
    (raters.sample_queries, analysis.SampleOptions, "qrels sample"),
]


@pytest.mark.parametrize(("function", "group", "name"), FUNCTIONS)
def test_functions_have_the_types_and_defaults_of_their_options(function, group, name):
    parameters, types = inspect.signature(function).parameters, get_type_hints(function)
    keywords = {}
    for own in parameters.values():
        if own.kind == own.VAR_KEYWORD:
            keywords = get_type_hints(types[own.name].__args__[0])
    declared = group.declared if group else {}
    assert declared.keys() <= parameters.keys() | keywords.keys()
    if function is not raters.summarise:  # whose keywords are those of `read_votes`
        assert keywords == {key: own.kind for key, own in declared.items() if key not in parameters}
    flags = {key: own.declared for key, own in COMMANDS[name].flags.items()} if name else {}
    for key, own in (flags | declared).items():
        if key in parameters and own.default not in (None, ()):
            assert parameters[key].default == own.default


@pytest.mark.parametrize(
    ("group", "functions"),
    [
        (scoring.ScoringOptions, [ireval.evaluate]),
        (scoring.EvalOptions, [ireval.evaluate, ireval.evaluate_all]),
        (analysis.ComparisonOptions, [ireval.evaluate, ireval.compare]),
        (analysis.ChoiceOptions, [ireval.evaluate, ireval.select]),
        (analysis.FusionOptions, [ireval.evaluate, ireval.fuse]),
        (analysis.TuningOptions, [ireval.evaluate, ireval.select, ireval.tune_fusion]),
        (scoring.ExplainOptions, [ireval.evaluate, ireval.explain]),
        (analysis.AgreementOptions, [ireval.evaluate, raters.compare_qrels]),
        (analysis.PoolOptions, [ireval.evaluate, raters.pool]),
        (analysis.SampleOptions, [ireval.evaluate, raters.sample_queries]),
        (labels.ClassifierOptions, [classification.compare]),
    ],
)
def test_docstrings_describe_every_option(group, functions):
    text = "\n".join(map(inspect.getdoc, functions))
    named = " ".join(re.findall(r"(?m)^[\w, ]+(?= : )|`\w+`", text))
    assert group.declared.keys() <= set(re.findall(r"\w+", named))


@pytest.mark.parametrize("value", ["false", "no", None, 2])
def test_a_flag_takes_only_true_or_false(value):
    with pytest.raises(InputError, match="ignore_self must be True or False"):
        ireval.evaluate({"q": ["d"]}, {"q": ["d"]}, ignore_self=value)


SEEN = {
    "qrels": "1 0 c 1\n",
    "a": "1 Q0 a 1 3.5 x\n1 Q0 b 2 2.5 x\n1 Q0 c 3 1.5 x\n",
    "one": "1 a\n",
    "two": "1 b\n",
}


def test_exclusions_add_up(run):
    printed = run("eval", "qrels a -m RR --exclude one --exclude two --format csv", SEEN)[1]
    assert "RR,1.0,Scored with excluded pairs removed from runs and qrels (one and two)" in printed
    assert ireval.evaluate("qrels", "a", "RR", exclude=["one", Path("two")])["RR"] == 1
    Path("plan").write_text(
        "qrels = 'qrels'\nruns = 'a'\nmeasures = 'RR'\nexclude = ['one', 'two']"
    )
    planned = ireval.run_plan("plan")
    assert planned.means["value"].tolist() == [1]
    assert {"one", "two"} <= planned.settings["sha256"].keys()


def test_lists_of_queries_add_up(run):
    line = "qrels a b --queries some --queries q2,q3 --format json"
    settings = json.loads(run("compare", line, {"some": "q1\nq2\n"})[1])["settings"]
    assert settings["queries"] == ["q1", "q2", "q3"]
    assert "some" in settings["sha256"]


@pytest.mark.parametrize(
    "words",
    [
        "--rel 1 --rel 2",
        "--fail-below AP=1 --fail-below AP=0",
        "--scores --better a=lower --better a=higher",
    ],
)
def test_no_named_value_replaces_another(run, words):
    assert "is given twice" in run("compare", f"qrels a b {words}")[2]


def test_the_depth_counts_what_is_left_after_exclusions():
    qrels = {query: ["b"] for query in "123456"}
    runs = {name: {query: ["a", "b", name] for query in qrels} for name in "xy"}
    rules = {"depth": 1, "exclude": {query: {"a"} for query in qrels}}
    assert ireval.evaluate(qrels, runs["x"], "RR", **rules)["RR"] == 1
    assert ireval.tune_fusion(qrels, runs, "RR", **rules).cross_validated == 1
    assert list(ireval.fuse(runs, **rules)["1"]) == ["b"]
    assert set(raters.pool(runs, **rules).pairs["doc_id"]) == {"b"}
    assert ireval.overlap(runs, "Jaccard", **rules | {"depth": 2}).means["value"][
        0
    ] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("qrels", "columns", "excluded"),
    [
        ("c 1 1\n", "doc_id query_id relevance", "a 1 250\nb 1 0\n"),
        (
            "Text;Frage;Note\nc;1;1\n",
            "query_id=Frage doc_id=Text relevance=Note",
            "Text;Frage\na;1\nb;1\n",
        ),
        ("c 1 1\n", "doc_id query_id relevance", "query_id,doc_id,label\n1,a,Exact\n1,b,\n"),
        (
            "1 c 1\n",
            "query_id doc_id relevance",
            "query_id,doc_id,rank,score\n1,a,1,2.5\n1,b,2,1.5\n",
        ),
        ("1 c 1\n", "query_id doc_id relevance", "1 a\n1 b\n"),
    ],
)
def test_only_the_ids_of_exclusions_are_read_and_in_the_layout_of_the_qrels(
    run, qrels, columns, excluded
):
    line = f"qrels a -m RR --qrels-columns '{columns}' --exclude one --format csv"
    assert "RR,1.0," in run("eval", line, SEEN | {"qrels": qrels, "one": excluded})[1]


@pytest.mark.parametrize(
    ("name", "line", "excluded"),
    [
        ("eval", "qrels a --qrels-columns 'doc_id - query_id relevance'", "d1 q1\n"),
        ("overlap", "a b", "q1 d1 250\n"),
        ("overlap", "a b", "q1 0 d1 good\n"),
    ],
)
def test_doubtful_exclusions_ask_for_a_header(run, name, line, excluded):
    status, _, messages, _ = run(name, f"{line} --exclude one", {"one": excluded})
    assert status == 2
    assert "a header that names query_id and doc_id" in messages


@pytest.mark.parametrize("name", [name for name in COMMANDS if "exclude" in COMMANDS[name].flags])
def test_exclusions_of_other_queries_are_noted(run, name):
    _, printed, messages, _ = run(name, f"{LINES[name]} --exclude one", {"one": "d1 q1\n"})
    assert "the pairs to exclude have none of the" in printed + messages


def test_exclusions_may_be_listed_in_any_form():
    qrels, ranking = {"1": ["c"]}, {"1": ["a", "b", "c"]}
    forms = [{"1": ["a"]}, ireval.read_qrels({"1": ["b"]})]
    assert ireval.evaluate(qrels, ranking, "RR", exclude=iter(forms))["RR"] == 1
    frame = pd.DataFrame({"query_id": "1", "doc_id": ["a", "b"], "relevance": [1, None]})
    assert ireval.evaluate(qrels, ranking, "RR", exclude=frame)["RR"] == 1
    assert ireval.evaluate(qrels, ranking, "RR", exclude=[])["RR"] == 1 / 3


def test_a_query_that_loses_all_its_documents_is_noted():
    runs = {name: {"1": ["a"], "2": ["a"]} for name in "xy"}
    with pytest.warns(ireval.Note, match="^1 query with no document left: '1'$"):
        ireval.fuse(runs, exclude={"1": {"a"}})
    assert "1 query missing" in ireval.overlap(runs, "Jaccard", exclude={"1": {"a"}}).notes[0]


def test_a_level_that_changes_no_measure_is_noted(run):
    assert "rel does not change 'nDCG@5'" in run("eval", "qrels a -m nDCG@5 --rel 2")[2]
    assert "rel does not" not in run("eval", "qrels a -m nDCG@5 -m AP --rel 2")[2]


def test_rules_for_runs_are_not_stated_under_the_judges_grades(run):
    tables = run("qrels agree", "qrels judge --runs a b --depth 3")[1].split("\n\n")
    assert [
        table.partition("\n")[0] for table in tables if "depth 3" in " ".join(table.split())
    ] == ["nDCG@10 under each judge", "Orders of the systems", "Significant differences"]


def test_the_judges_orders_are_in_csv(run):
    last = run("qrels agree", "qrels other=judge --runs a b --format csv")[1].splitlines()[-3:]
    assert [row.partition(")")[0] for row in last] == [
        f'"{name}(nDCG@10, qrels, other' for name in ("tau", "tau_AP", "changed")
    ]


def test_a_plan_may_list_files_of_queries(run):
    files = {
        "a.ids": "q1\n",
        "b.ids": "q2\n",
        "plan.toml": FILES["plan.toml"] + "queries = ['a.ids', 'b.ids']",
    }
    assert "a list of 2 queries" in run("compare", "--plan plan.toml --format csv", files)[1]
    assert "lists no query" in run("compare", "--plan plan.toml", files | {"b.ids": "\n"})[2]
