"""Cells that hold several labels, such as `a|b` or `['a', 'b']`."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ireval.errors import quote
from ireval.labels.columns import Cells
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.arrays import offsets
from ireval.util.arrow import Column

# A list as Python, JSON, NumPy, R or SQL writes it.
LIST = re.compile(r"\[(.*)\]|\{(.*)\}|(?:c|set)?\((.*)\)", re.DOTALL)
QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)["]""")
INDICATORS = re.compile(r"\W*[01](\.0?)?([, ]+[01](\.0?)?)+\W*")
DECIMAL_COMMA = re.compile(r"[-+−]?\d+,(0|5|00|25|50|75)")


def as_sets(cells: Cells, separator: str) -> Cells:
    """Split each cell into its labels. An empty cell is an empty set."""
    text = arrow.plain(cells.values).cast(arrow.TEXT).fill_null(arrow.scalar(""))
    distinct, codes = arrow.codes(text)
    if _are_lists([each for each in distinct[:1000].to_pylist() if each]):
        members = [_members(each, separator) for each in distinct.to_pylist()]
        edges = offsets(np.array([len(each) for each in members], dtype=np.int64))
        labels = arrow.from_strings([label for each in members for label in each])
    else:
        pieces = pc.split_pattern(distinct, separator)
        labels = pc.utf8_trim_whitespace(pieces.flatten())
        is_label = ~arrow.equals(labels, "")
        edges = offsets(is_label.astype(np.int64))[arrow.to_numpy(pieces.offsets)]
        labels = arrow.where(labels, is_label)
    sets = pa.LargeListArray.from_arrays(arrow.from_numpy(edges), labels)
    return replace(cells, values=sets.take(arrow.from_numpy(codes)))


def refuse_sets(columns: list[Cells]) -> None:
    """Refuse cells that look like sets of labels, where no separator was given."""
    texts = [_distinct_text(cells.values) for cells in columns]
    for cells, text in zip(columns, texts, strict=True):
        if not _are_lists(text):
            continue
        if len(text) > 1 and _are_indicators(text):
            raise cells.error(
                f"{quote(text[0])} may be a 0 or 1 for each class. If it is, write the classes' "
                "names instead, as in a|b. If it is one class, give --exact-labels."
            )
        for separator in ",;| ":
            for label in text:
                if separator in label and len(_members(label, separator)) != 1:
                    raise cells.error(_question(label, separator))
    labels = sorted({label for text in texts for label in text})
    for separator in "|;,/+ ":
        if found := _set_among(labels, separator):
            raise columns[0].error(_question(found, separator))


def _question(label: str, separator: str) -> str:
    return (
        f"{quote(label)} may be a set of labels. If it is, give --separator '{separator}'. "
        "If it is one class, give --exact-labels."
    )


def _distinct_text(values: Column) -> list[str]:
    if arrow.plain(values[:0]).type != arrow.TEXT:
        return []
    return [each for each in values.unique().to_pylist() if each]


def _are_lists(text: list[str]) -> bool:
    return bool(text) and all(map(LIST.fullmatch, text))


def _are_indicators(text: list[str]) -> bool:
    widths = {len(re.findall(r"[\d.]+", each)) for each in text}
    return len(widths) == 1 and all(map(INDICATORS.fullmatch, text))


def _members(text: str, separator: str) -> list[str]:
    """The labels in a written list, without its brackets and quotes."""
    if match := LIST.fullmatch(text):
        text = "".join(match.groups(""))
    quoted = QUOTED.findall(text)
    if quoted and not QUOTED.sub("", text).replace(separator, "").strip(", \n"):
        return [single or double for single, double in quoted if single or double]
    return [part.strip() for part in text.split(separator) if part.strip()]


def _set_among(labels: list[str], separator: str) -> str | None:
    """A label whose parts recur in the others as the members of a set would."""
    split = {label: [part.strip() for part in label.split(separator)] for label in labels}
    several = {label: parts for label, parts in split.items() if len(parts) > 1}
    if all(map(DECIMAL_COMMA.fullmatch, several)):
        return None
    alone = split.keys() - several.keys()
    orders = Counter(frozenset(parts) for parts in several.values())
    uses = Counter(part for parts in split.values() for part in set(parts))
    first = {parts[0] for parts in several.values()}
    for label, parts in several.items():
        is_set = orders[frozenset(parts)] > 1 or alone.issuperset(parts)
        # Names often have blanks and slashes, sometimes commas, and hardly ever bars.
        if separator == ",":
            is_set = is_set or not alone.isdisjoint(parts) or not first.isdisjoint(parts[1:])
        elif separator in "|;":
            is_set = is_set or any(uses[part] > 1 for part in parts)
        if is_set:
            return label
    return None
