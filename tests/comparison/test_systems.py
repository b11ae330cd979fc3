"""A table of systems, and the outputs of a plan."""

import csv
import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest

import ireval
from ireval import InputError, Note
from tests.conftest import ROOT

SCORES = {
    "old": {f"q{n}": 0.2 + n / 100 for n in range(21)},
    "new": {f"q{n}": 0.3 + n / 100 + n % 2 * 0.01 * (n - 10) for n in range(21)},
}
SYSTEMS = {
    "paper": {"label": "Theirs", "group": "A & B_c", "AP": 0.9},
    "new": {"label": "=x<y_z & w", "group": "<b>"},
    "old": {"label": "Old", "latex": r"$\alpha_1$", "group": "<b>"},
}


def compared(systems=SYSTEMS, **options):
    return ireval.compare_scores(SCORES, "AP", systems=systems, baseline="old", **options)


def test_the_rows_have_the_order_and_groups_of_the_file():
    lines = compared(show="gains").render().splitlines()
    names = [line.split("  ")[0] for line in lines[2:8]]
    assert names == ["A & B_c", "Theirs (reported)", "", "<b>", "=x<y_z & w", "Old (baseline)"]
    assert lines[3].split()[2:] == ["0.9000", "+200.0%"]
    assert "[0.4000]↑" in lines[6]
    assert "+33.3%" in lines[6]


def test_reported_values_change_no_test():
    assert compared().tests.equals(compared(None).tests)
    saved = json.loads(compared().render("json"))
    assert [(row["system"], row["value"]) for row in saved["reported"]] == [("paper", 0.9)]


@pytest.mark.parametrize("rows", ["systems", "sets"])
def test_labels_and_groups_stay_text(rows):
    comparison = compared(rows=rows, show="all")
    for text, expected in [
        (comparison.render("latex"), [r"=x\textless{}y\_z \& w", r"A \& B\_c", r"{$\alpha_1$}"]),
        (comparison.render("markdown"), [r"=x\<y\_z \& w", r"A \& B\_c", r"\<b\>"]),
        (comparison._repr_html_(), ["=x&lt;y_z &amp; w", "A &amp; B_c", "&lt;b&gt;"]),
    ]:
        assert all(each in text for each in expected)
    flat = {row["system"]: row for row in csv.DictReader(io.StringIO(comparison.render("csv")))}
    assert flat["new"]["label"] == "'=x<y_z & w"
    assert flat["paper"]["reported"].lower() == "true"


def test_the_caption_is_whole_and_the_key_is_a_note():
    text = compared(caption="Ours & theirs", label="t").render("latex")
    assert r"\caption{Ours \& theirs}\label{t}" in text
    assert re.search(r"end\{tabular\}.*parbox.*21 queries", text, re.DOTALL)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"new": None}, "no row for .?new"),
        ({"nwe": {"label": "x"}}, "no system is named 'nwe'"),
        ({"paper": {"AP": 90}}, "from 0 to 1, but is given as 90"),
        ({"paper": {"AP": "high"}}, "must be a number"),
        ({"new": {"scores:AP": 0.5}}, "is scored here"),
        ({"": {"label": "x"}}, "names no system"),
    ],
)
def test_bad_tables(changes, message):
    with pytest.raises(InputError, match=message):
        compared({name: own for name, own in (SYSTEMS | changes).items() if own})


def test_a_value_that_is_not_shown_is_noted():
    with pytest.warns(Note, match="left out.*other:AP"):
        compared(SYSTEMS | {"paper": {"AP": 0.9, "other:AP": 0.1}})
    with pytest.warns(Note, match="left out.*other:AP.*paper"):
        assert "paper" not in compared(SYSTEMS | {"paper": {"other:AP": 0.1}}).render()


def test_percent_has_the_digits_of_the_share():
    comparison = ireval.compare_scores({"a": {"q": 0.48125}}, "AP")
    assert "0.4813" in comparison.render()
    assert "48.13" in comparison.styled(percent=True).render()


def test_a_column_of_published_values_may_be_in_any_case():
    assert "0.9000" in compared(SYSTEMS | {"paper": {"Scores: ap": 0.9}}).render()


def test_gains_need_a_baseline_that_is_not_0():
    with pytest.raises(InputError, match="--baseline"):
        ireval.compare_scores(SCORES, "AP", show="gains")
    scores = SCORES | {"old": dict.fromkeys(SCORES["old"], 0)}
    assert "n/a" in ireval.compare_scores(scores, "AP", baseline="old", show="gains").render()


@pytest.mark.parametrize("form", ["xlsx", "parquet", "json", "frame"])
def test_any_table_will_do(form, tmp_path):
    inputs = ROOT / "qrels/{set}.txt", ROOT / "runs/{set}/{system}.txt", "nDCG@10"
    source = table = pd.read_csv(ROOT / "docs/systems.csv")
    if form != "frame":
        source = tmp_path / f"systems.{form}"
        options = {"orient": "records"} if form == "json" else {"index": False}
        getattr(table, f"to_{form.replace('xlsx', 'excel')}")(source, **options)
    with pytest.warns(Note):
        found, expected = (
            ireval.compare(*inputs, systems=own).render()
            for own in (source, ROOT / "docs/systems.csv")
        )
    assert found == expected
    assert re.search(r"Earlier work \(reported\) +0.7800 +0.8100 +0.7950", found)


PLAN = f"""qrels = '{ROOT}/qrels/news.txt'
runs = '{ROOT}/runs/news/bm25*.txt'
measures = 'AP'
[[outputs]]
output = 'first.md'
[[outputs]]
"""


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("caption = 'x'", "must name one file"),
        ("plot = 'p.pdf'\ndigits = 2", "takes x, plot_kind, and not digits"),
        ("plot = 'p.gif'", "must end in"),
        ("plot = 'p.pdf'\nx = 'cost'", "systems"),
        ("output = 'first.md'", "another output"),
        ("output = 'plan.toml'", "an input"),
    ],
)
def test_a_bad_output_leaves_no_file(entry, message, write, tmp_path):
    with pytest.raises(InputError, match=message):
        ireval.run_plan(write("plan.toml", PLAN + entry))
    assert [path.name for path in tmp_path.iterdir()] == ["plan.toml"]


PAPER = """qrels = '{folder}/qrels/{{set}}.txt'
runs = '{folder}/runs/{{set}}/{{system}}.txt.gz'
measures = ['nDCG@10', 'AP(rel=2)']
baseline = 'bm25'
systems = 'systems.csv'
outputs = [
  {{output = 'table.tex', show = 'gains', digits = 3, caption = 'Passage ranking.', label = 't'}},
  {{plot = 'cost.pdf', x = 'cost'}},
  {{plot = 'pairs.pdf'}},
]
"""


@pytest.mark.parametrize(("name", "options"), [("acmart", "sigconf"), ("llncs", "")])
def test_a_paper_from_one_plan(name, options, data, command, write, tmp_path):
    if not shutil.which("pdflatex") or subprocess.call(["kpsewhich", f"{name}.cls"]):
        pytest.skip(f"{name} is not installed")
    rows = ["system,label,latex,group,cost,dl19:nDCG@10", "other,Earlier & co,,Published,,0.7"]
    for place, path in enumerate(sorted((data / "trec-dl/runs/dl19").iterdir())):
        system = path.name.removesuffix(".txt.gz")
        latex = "BM25$_{k_1=0.9}$" if system == "bm25" else ""
        rows.append(f"{system},,{latex},{'' if place > 7 else 'AB'[place > 3]},{2**place},")
    write("systems.csv", "\n".join(rows))
    command("compare", "--plan", write("plan.toml", PAPER.format(folder=data / "trec-dl")))
    figure = r"\begin{figure}\includegraphics[width=\linewidth]{%s}\caption{F}\end{figure}"
    preamble = rf"\documentclass[{options}]{{{name}}}\usepackage{{booktabs,graphicx}}"
    opening = r"\begin{document}\title{T}\author{A}\maketitle Text.\input{table}"
    write(
        "t.tex",
        "\n".join([preamble, opening, figure % "cost", figure % "pairs", r"\end{document}"]),
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, capture_output=True
    )
    log = (tmp_path / "t.log").read_text(errors="replace")
    assert not re.findall("Overfull.*|Float too large.*", log)
