"""Fusing each query set that a pattern finds."""

import pytest
from click.testing import CliRunner

import ireval
from ireval.cli import cli


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "xy":
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(f"{name} Q0 ash 1 2 a\n{name} Q0 elm 2 1 a\n")
        (tmp_path / name / "b.txt").write_text(f"{name} Q0 elm 1 2 b\n")


def fuse(line):
    return CliRunner().invoke(cli, ["fuse", *line.split()])


@pytest.mark.parametrize(
    "patterns", ["{set}/a.txt {set}/b.txt", "{set}/{system}.txt", "{set}/*.txt"]
)
def test_each_set_gets_a_run(patterns):
    assert fuse(f"{patterns} --k 0 -o fused-{{set}}.txt").exit_code == 0
    for name in "xy":
        assert ireval.read_run(f"fused-{name}.txt").to_dict() == {name: {"elm": 1.5, "ash": 1}}
        assert ireval.fuse_all(patterns.split(), k=0)[name][name] == {"elm": 1.5, "ash": 1}


@pytest.mark.parametrize(
    "line", ["{set}/*.txt", "{set}/*.txt -o fused.txt", "x/a.txt x/b.txt -o fused-{set}.txt"]
)
def test_runs_and_output_need_the_pattern_alike(line):
    result = fuse(line)
    assert result.exit_code == 2
    assert "needs" in result.stderr


@pytest.mark.parametrize("text", [None, "not a run\n"])
def test_a_fault_in_one_set_writes_nothing(tmp_path, text):
    (tmp_path / "y/b.txt").unlink()
    if text:
        (tmp_path / "y/b.txt").write_text(text)
    assert fuse("{set}/a.txt {set}/b.txt -o fused-{set}.txt").exit_code == 2
    assert not list(tmp_path.glob("fused*"))
