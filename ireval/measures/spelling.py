"""Measure names, as other tools spell them too. They are never run as code."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ireval.errors import InputError, quote, suggest
from ireval.measures.registry import DEFINITIONS, SPELLINGS, Measure, spelling_key

MAX_LENGTH = 2000
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
NATIVE = re.compile(
    r"(?P<name>[^\s(@]+?)(?:\((?P<before>.*)\))?(?:@(?P<at>[^()]+?))?(?:\((?P<after>.*)\))?"
    r"(?:-l(?P<rel>\d{1,9}))?"
)
ARGUMENT = re.compile(r"""\s*(\w+)\s*=\s*(\{[^{}]*\}|'[^']*'|"[^"]*"|[^,{}'"]+?)\s*(?:,|$)""")
MTEB = re.compile(r"(?i)(?P<name>ndcg|map|mrr|recall|precision|hit_rate)_at_(?P<at>\d+)")
# Names whose value differs between tools, or that stand for several measures in trec_eval.
REFUSED = {
    "rbp": "tools differ in its defaults. Write RBP(p=0.8) for binary relevance, "
    "GradedRBP(p=0.8) for ranx's or GradedRBP(p=0.9,scaled=True) for trec_eval's",
    "iprec_at_recall": "trec_eval rounds the recall level. Write IPrec@0.5 for the textbook "
    "measure, or use `ireval trec_eval`",
    "11pt_avg": "trec_eval rounds the recall levels. Write AvgIPrec for the textbook measure, "
    "or use `ireval trec_eval`",
    "recall": "write R@100 for recall at a cutoff, or SetR for all that was retrieved",
    "hole@": "BEIR takes a document as judged if any query has a judgment of it. Write Unjudged@10 "
    "for the documents that are not judged for their own query, which can be more",
    "rprec_mult": "give the multiple, as in Rprec(mult=2)",
}
# Without a cutoff, ranx takes all that was retrieved.
WITHOUT_CUTOFF = {"precision": "setp", "f1": "setf"}


def parse_measures(names: Any) -> list[Measure]:
    """Measures from a name, several names, decorated functions or ir_measures' objects."""
    many = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    measures = []
    for each in many:
        if isinstance(each, Measure):
            measures.append(each)
            continue
        text = _as_text(each)
        if len(text) > MAX_LENGTH or not text.strip():
            raise InputError(f"{quote(text)} is not the name of a measure")
        for written in _split(text):
            measures += _parse(written)
    return measures


class UnknownMeasure(InputError):
    """Its message is made only when it is read, since finding a close name is slow."""

    def __str__(self) -> str:
        (name,) = self.args
        known = [spelling for d in DEFINITIONS.values() for spelling in (*d.aliases, d.name)]
        return f"unknown measure {quote(name)}.{suggest(name, known)} `ireval measures` lists them."


def lookup(name: str) -> tuple[str, dict[str, Any]]:
    """The registered name behind a spelling, and the arguments that the spelling implies."""
    if (key := spelling_key(name)) not in SPELLINGS:
        raise UnknownMeasure(name)
    return SPELLINGS[key][0], dict(SPELLINGS[key][1])


def number(text: str) -> int | float | None:
    """Parse a number, as an int if it is whole. Return None for other text."""
    if not re.fullmatch(NUMBER, text.strip()):
        return None
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _as_text(measure: Any) -> str:
    """The name of a measure that was given as text, a function or an ir_measures object."""
    if hasattr(measure, "NAME"):  # ir_measures prints its measures without their default values
        given = ",".join(f"{name}={value!r}" for name, value in measure.params.items())
        return f"{measure.NAME}({given})"
    if callable(measure):
        for definition in DEFINITIONS.values():
            if definition.function is measure:
                return definition.name
    return str(measure)


def _split(text: str) -> list[str]:
    """Names are separated by blanks or commas, outside brackets; `P@5,10` stays whole."""
    joined = re.sub(r"\s*([@(])\s*|\s*(,)\s*", lambda found: found[1] or found[2], text.strip())
    return [name for name in re.split(r"(?:\s+|,(?=[^\W\d]|$))(?![^()]*\))", joined) if name]


def _parse(written: str) -> list[Measure]:
    """The measures that one name stands for: several if it lists cutoffs."""
    key = spelling_key(written)
    refused = re.match(r"iprec_at_recall|11pt_avg|recall(?=_l\d)|hole@", key)
    if reason := REFUSED.get(refused[0] if refused else key):
        raise InputError(f"{quote(written)} is not accepted: {reason}")
    parts = NATIVE.fullmatch(written)
    if not parts:
        raise InputError(f"{quote(written)} is not the name of a measure, such as AP(rel=2)@100")
    name, at = parts["name"], parts["at"]
    arguments = _arguments(",".join(filter(None, [parts["before"], parts["after"]])), written)
    if (mteb := MTEB.fullmatch(name)) and not at and spelling_key(name) not in SPELLINGS:
        name, at = mteb["name"], mteb["at"]
    if parts["rel"]:
        arguments["rel"] = int(parts["rel"])
    if spelling_key(name) not in SPELLINGS:
        name, dotted, listed = _dotted(name, written)
        if listed and at:
            raise InputError(f"{quote(written)} gives its cutoff twice")
        arguments, at = dotted | arguments, listed or at
    key = spelling_key(name)
    if not at and "cutoff" not in arguments:
        key = WITHOUT_CUTOFF.get(key, key)
    if key == "numret" and "rel" in arguments:  # ir_measures' other spelling
        key = "numrelret"
    registered, implied = lookup(key if key in SPELLINGS else name)
    definition = DEFINITIONS[registered]
    if not at:
        if key.endswith("_cut"):
            raise InputError(f"{quote(written)} needs a cutoff, as in {registered}@10")
        return [definition.bind(implied | arguments, written)]
    if key == "accuracy":
        raise InputError(
            f"{quote(written)} is not accepted: tools differ in its meaning. Write Success@10 for "
            "BEIR's Accuracy@10, or Accuracy(cutoff=10) for ir_measures'"
        )
    parameter = "mult" if key == "rprec_mult" else definition.at
    if parameter in arguments:
        raise InputError(f"{quote(written)} gives its {parameter} twice")
    values = (_value(each, written) for each in at.split(","))
    return [definition.bind(implied | arguments | {parameter: value}, written) for value in values]


def _dotted(name: str, written: str) -> tuple[str, dict[str, Any], str | None]:
    """Split a name like `P_10`, `ndcg.1=3` or `rbp.80` into name, arguments and cutoffs."""
    parts = re.fullmatch(r"(?i)(\D+?)[._]((?:p=)?[-\d.].*)", name)
    if not parts or spelling_key(parts[1]) not in SPELLINGS:
        return name, {}, None
    name, tail = parts.groups()
    key = spelling_key(name)
    if tail.lower().startswith("p=") and key in ("rbp", "rbp_resid"):
        if key == "rbp_resid":
            raise InputError(
                f"{quote(written)} is not accepted: trec_eval can leave out the ranks past the "
                f"end of the run. Write RBP_resid({tail}), which includes them."
            )
        return "GradedRBP", {"p": _value(tail[2:], written), "scaled": True}, None
    if key == "rbp":
        return "GradedRBP", {"p": _value(f"0.{tail}", written)}, None
    if "=" in tail:
        return name, {"gains": _value("{" + tail.replace("=", ":") + "}", written)}, None
    if key == "set_f":
        return name, {"beta": _value(tail, written)}, None
    if key == "utility":
        *weights, tn = (_value(each, written) for each in tail.split(","))
        if len(weights) != 3 or tn:
            raise InputError(
                f"{quote(written)}: write Utility(tp=1,fp=-1,fn=0); there are no true negatives"
            )
        return name, dict(zip(("tp", "fp", "fn"), weights, strict=True)), None
    return name, {}, tail


def _arguments(text: str, written: str) -> dict[str, Any]:
    """Parse the `name=value,...` between a measure's brackets."""
    arguments, position = {}, 0
    while position < len(text.rstrip()):
        found = ARGUMENT.match(text, position)
        if not found or found[1].lower() in arguments:
            raise InputError(f"{quote(written)}: write each parameter once, as name=value")
        arguments[found[1].lower()], position = _value(found[2], written), found.end()
    return arguments


def _value(text: str, written: str) -> Any:
    text = text.strip()
    if text.startswith("{"):
        pairs = [pair.partition(":") for pair in text[1:-1].split(",") if pair.strip()]
        mapping = {number(grade): number(gain) for grade, _, gain in pairs}
        if len(mapping) < len(pairs):
            raise InputError(f"{quote(written)} gives a grade two gains")
        # A grade that keeps its own gain changes nothing, so one measure keeps one name.
        return {g: gain for g, gain in mapping.items() if g != gain or g is None or g < 0}
    if (value := number(text)) is not None:
        return value
    return {"true": True, "false": False}.get(text.lower(), text.strip("'\""))
