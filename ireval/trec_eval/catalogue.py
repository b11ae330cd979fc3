"""trec_eval's measures in its order, with its parameters, as ireval's measures."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ireval.errors import InputError, note, quote, suggest
from ireval.measures import Measure, parse_measures
from ireval.measures.gains import with_gains
from ireval.measures.ranks import best_precision
from ireval.measures.registry import Definition
from ireval.measures.sets import utility
from ireval.measures.spelling import number
from ireval.measures.users import attention
from ireval.ranking import Ranking
from ireval.util.arrays import Floats, ratio

ALL_TREC = """runid num_q num_ret num_rel num_rel_ret map gm_map Rprec bpref recip_rank
iprec_at_recall P relstring recall infAP gm_bpref Rprec_mult utility 11pt_avg binG G ndcg ndcg_rel
Rndcg ndcg_cut map_cut relative_P success set_P set_relative_P set_recall set_map set_F
num_nonrel_judged_ret rbp rbp_resid unj""".split()  # noqa: SIM905
NEW_IN_10 = ("rbp", "rbp_resid", "unj")
SETS = {
    "all_trec": ALL_TREC,
    "official": ALL_TREC[:12],
    "set": [*ALL_TREC[:5], "utility", *(name for name in ALL_TREC if name.startswith("set_"))],
}
USUAL_CUTOFFS = "5,10,15,20,30,100,200,500,1000"
RECALL_LEVELS = "0,.1,.2,.3,.4,.5,.6,.7,.8,.9,1"
# These print a line for each number in their parameter.
LISTS = dict.fromkeys(["P", "recall", "ndcg_cut", "map_cut", "relative_P"], USUAL_CUTOFFS) | {
    "success": "1,5,10",
    "unj": "5,10,20",
    "iprec_at_recall": RECALL_LEVELS,
    "Rprec_mult": ".2,.4,.6,.8,1,1.2,1.4,1.6,1.8,2",
}
# These print one line, with the parameter in its name.
DEFAULTS = {
    "relstring": "10",
    "utility": "1,-1,0,0",
    "11pt_avg": RECALL_LEVELS,
    "set_F": "1",
    "rbp": "p=0.9",
    "rbp_resid": "p=0.9",
} | dict.fromkeys(["G", "ndcg", "ndcg_rel", "Rndcg"], "")
SUMMARY_ONLY = ("runid", "num_q", "gm_map", "gm_bpref")


class Line(NamedTuple):
    """One name in the output. `runid` and `relstring` are text, and have no measure."""

    family: str
    name: str
    measure: Measure | None = None
    length: int = 0


@dataclass(frozen=True)
class Catalogue:
    """The measures of one version of trec_eval, under its -l and -N options."""

    version: int
    level: int
    collection_size: int

    def lines(self, requests: Sequence[str]) -> Iterator[Line]:
        """The lines that these -m options ask for, in trec_eval's order.

        A measure's own parameters replace those of a set. Repeated requests add up.
        """
        known = [name for name in ALL_TREC if self.version == 10 or name not in NEW_IN_10]
        asked: dict[str, list[str]] = {}
        in_sets: set[str] = set()
        for request in requests or ["official"]:
            family, _, parameter = request.partition(".")
            if request in SETS:
                in_sets.update(SETS[request])
            elif "pref" in family.replace("bpref", "") or "jg" in family:
                raise InputError(
                    f"{quote(request)}: preference judgments and judgment groups are not supported"
                )
            elif family not in known:
                hint = suggest(family, [*known, *SETS])
                raise InputError(f"trec_eval {self.version} has no measure {quote(request)}.{hint}")
            else:
                asked.setdefault(family, []).append(_heeded(family, parameter))
        for family in known:
            if family not in asked and family not in in_sets:
                continue
            parameters = asked.get(family, [""])
            if family in LISTS:
                yield from self._listed(family, ",".join(p or LISTS[family] for p in parameters))
            else:
                yield from (self._single(family, each) for each in dict.fromkeys(parameters))

    def _listed(self, family: str, parameter: str) -> Iterator[Line]:
        values = _numbers(family, parameter)
        if family == "iprec_at_recall":
            for level in sorted(set(values)):
                yield Line(family, f"{family}_{level:.2f}", self._interpolated(family, [level]))
        elif family == "Rprec_mult":
            for mult in sorted(set(values)):
                yield Line(family, f"{family}_{mult:.2f}", self._native(f"{family}.{mult}"))
        else:
            for cutoff in sorted(set(map(int, values))):
                yield Line(family, f"{family}_{cutoff}", self._native(f"{family}.{cutoff}"))

    def _single(self, family: str, given: str) -> Line:
        name = f"{family}_{given}" if given else family
        parameter = given or DEFAULTS.get(family, "")
        if family == "runid":
            return Line(family, name)
        if family == "relstring":
            return Line(family, name, length=int(_numbers(family, parameter, 1)[0]))
        if family == "11pt_avg":
            return Line(family, name, self._interpolated(family, _numbers(family, parameter)))
        if family == "utility":
            weights = _numbers(family, parameter, 4, signed=True)
            return Line(family, name, _custom(family, partial(self._utility, weights)))
        if family in ("rbp", "rbp_resid"):
            return Line(family, name, self._rbp(family, parameter))
        if family == "set_F":
            beta = self._native(f"set_F.{parameter}").arguments["beta"]
            return Line(family, name, _custom(family, partial(self._set_f, beta)))
        if parameter and "=" not in parameter:
            raise InputError(
                f"{family} takes gains, as in {family}.1=1,2=3, not {quote(parameter)}"
            )
        return Line(family, name, self._native(f"{family}.{parameter}" if parameter else family))

    def _rbp(self, family: str, parameter: str) -> Measure:
        """`rbp` or `rbp_resid`, from a list of p and gains in any order."""
        pairs = parameter.split(",")
        persistence = [each for each in pairs if each.startswith("p=")]
        gains = [each for each in pairs if each.partition("=")[0].isdigit() and "=" in each]
        if len(persistence) > 1 or len(persistence) + len(gains) < len(pairs):
            raise InputError(
                f"{family} takes p and gains, as in {family}.p=0.8,1=1,2=3, not {quote(parameter)}"
            )
        rbp = self._native(f"rbp.{persistence[0] if persistence else DEFAULTS[family]}")
        p = rbp.arguments["p"]
        if family == "rbp_resid":
            return _custom(family, partial(_residual, p))
        if not gains:
            return rbp
        self._native(f"ndcg.{','.join(gains)}")  # checks them
        worth = {float(grade): float(gain) for grade, gain in (each.split("=") for each in gains)}
        return _custom(family, partial(_rbp_with_gains, p, worth))

    def _native(self, spelling: str) -> Measure:
        return parse_measures(spelling)[0].with_rel(self.level)

    def _interpolated(self, family: str, levels: list[float]) -> Measure:
        """Mean interpolated precision at these recall levels, with trec_eval's rounding."""
        if max(levels) > 1:
            raise InputError(f"{family} takes recall levels from 0 to 1, not {max(levels):g}")
        rounding = 0.9 if self.version == 9 else 0.5

        def values(ranking: Ranking) -> Floats:
            total, sums = ranking.total_relevant(self.level), np.zeros(ranking.size)
            for level in sorted(levels, reverse=True):
                sums += best_precision(
                    ranking, (level * total + rounding).astype(np.int64), self.level
                )
            return sums / len(levels)

        return _custom(family, values)

    def _set_f(self, beta: float, ranking: Ranking) -> Floats:
        """`SetF` in trec_eval's order of operations, which decides how 0.34375 is rounded."""
        counts = ranking.set_counts(rel=self.level)
        precision, recall = counts.precision, counts.recall
        return ratio((beta + 1) * precision * recall, beta * precision + recall)

    def _utility(self, weights: list[float], ranking: Ranking) -> Floats:
        tp, fp, fn, tn = weights
        true_negatives = self.collection_size - utility(ranking, rel=self.level, tp=1, fp=1, fn=1)
        return np.asarray(
            utility(ranking, rel=self.level, tp=tp, fp=fp, fn=fn) + tn * true_negatives
        )


def _heeded(family: str, parameter: str) -> str:
    """The parameter, or "" for a measure that has none: trec_eval then ignores it."""
    if not parameter or family in LISTS or family in DEFAULTS:
        return parameter
    if family == "binG":
        raise InputError(f"binG takes no parameter, but was given {quote(parameter)}")
    advice = {
        "map": f" For a cutoff, write map_cut.{parameter}.",
        "recip_rank": f" For a cutoff, give -M {parameter}, which applies to every measure.",
    }
    note(f"{family} ignores its parameter, as in trec_eval.{advice.get(family, '')}".rstrip("."))
    return ""


def _rbp_with_gains(p: float, gains: dict[float, float], ranking: Ranking) -> Floats:
    """Gains that pass 0 or 1 are scaled to that range, with those of the query's other grades."""
    judged = ranking.judgments.documents
    highest = judged.max(judged.grade)
    for grade in sorted(gains, reverse=True):  # down to the highest that is its own gain
        highest = np.where(highest == grade, grade - 1, highest)
    low = min(0, *gains.values())
    high = np.maximum(highest, max(0, *gains.values()))
    span = np.where((low < 0) | (high > 1), high - low, 1)
    found = with_gains(ranking.judged.where(ranking.judged.grade >= 0), gains)
    return found.sum((found.grade - low) * attention(found, p)) / span


def _residual(p: float, ranking: Ranking) -> Floats:
    """RBP's residual, but negative grades count as unjudged and a fully judged run gets 0."""
    judged = ranking.judged.where(ranking.judged.grade >= 0)
    return np.where(judged.count() < ranking.retrieved, 1 - judged.sum(attention(judged, p)), 0)


def _custom(name: str, values: Callable[[Ranking], Any]) -> Measure:
    return Measure(Definition(name, values), {})


def _numbers(family: str, text: str, size: int | None = None, signed: bool = False) -> list[float]:
    """Parse a list of numbers, of which there must be `size` if that is given."""
    lowest = -1e15 if signed else 0
    parsed = [number(each) for each in text.split(",")]
    values = [float(v) for v in parsed if v is not None and lowest <= v <= 1e15]
    if len(values) != len(parsed) or (size is not None and len(values) != size):
        example = LISTS.get(family) or DEFAULTS[family]
        raise InputError(f"{family} takes numbers, as in {family}.{example}, not {quote(text)}")
    return values
