"""Given scores are held to the same limit as other JSON."""

import pytest

from ireval.sources import json_files


@pytest.mark.parametrize("start", ['{"q": {', '{"settings": {', '[{"query_id": '])
def test_scores_past_the_limit(tmp_path, monkeypatch, command, start):
    monkeypatch.setattr(json_files, "MAX_JSON_BYTES", 1000)
    (tmp_path / "scores.json").write_text(start + " " * 1000)
    refusal = command("compare", "--scores", tmp_path / "scores.json", status=2)
    assert "larger than the limit" in refusal.output
