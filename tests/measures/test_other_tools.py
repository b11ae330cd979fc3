"""The names that the page on other tools gives as equal."""

import ireval

QRELS, RUN = {"q1": dict.fromkeys("abcd", 1)}, {"q1": ["x", "a"]}


def test_the_hit_rate_of_mteb():
    means = ireval.evaluate(QRELS, RUN, ["hit_rate_at_1", "hit_rate_at_10"]).means
    assert means.to_dict() == {"Success@1": 0, "Success@10": 1}


def test_the_map_of_sentence_transformers_divides_by_the_cutoff_at_most():
    means = ireval.evaluate(QRELS, RUN, ["AP(capped=True)@2", "map@2"]).means
    assert means.tolist() == [0.5 / 2, 0.5 / 4]
