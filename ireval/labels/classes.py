"""One set of classes for several columns of labels."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ireval.errors import InputError, count, examples, note, quote
from ireval.labels.columns import MISSING, Cells
from ireval.typing import Label
from ireval.util.arrays import Array

MAX_FRACTIONAL = 1000
PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,17})([.,]0{1,2}|\.\d+|,\d{1,2})?([eE][-+]\d{1,2})?")
LOOKS_MISSING = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
KEEP_APART = "If they are different classes, give --exact-labels (exact_labels=True)."


class Labelled(NamedTuple):
    """The sorted classes, numbers before text, and each column as indexes into them."""

    classes: list[Label]
    codes: list[Array]


def from_text(text: str) -> Label:
    """What a file's cell means: `1.0` is 1, `TRUE` is True, and each word has one Unicode form."""
    if PLAIN_NUMBER.fullmatch(bare := text.replace("−", "-")):
        return (
            int(bare)
            if bare.lstrip("+-").isdigit()
            else _int_if_whole(float(bare.replace(",", ".")))
        )
    return {"true": True, "false": False}.get(text.lower(), unicodedata.normalize("NFC", text))


def encode(
    columns: Sequence[Cells],
    *,
    exact: bool = False,
    missing: Collection[str] = (),
    allow_missing: bool = False,
    on_note: Callable[[str], None] = note,
) -> Labelled:
    """Find the classes of all the columns, and give each label the index of its class.

    `missing` holds the text that stands for no label. `exact` keeps look-alike labels apart.
    """
    found = [cells.distinct() for cells in columns]
    absent = {"", *missing, *map(from_text, missing)}
    meanings: list[list[Label | None]] = []
    for cells, (values, _) in zip(columns, found, strict=True):
        pairs = [(value, _meaning(value, cells, exact)) for value in values]
        meanings.append([None if {value, label} & absent else label for value, label in pairs])
    labels = dict.fromkeys(label for own in meanings for label in own if label is not None)
    if not exact:
        if any(cells.is_from_file for cells in columns):
            labels = _without_missing(labels, columns[0], allow_missing)
        _check_spellings(labels, columns, [values for values, _ in found], meanings, on_note)
    classes = sorted(labels, key=lambda label: (isinstance(label, str), label))
    code_of: dict[Label | None, int] = {label: place for place, label in enumerate(classes)}
    coded = []
    for cells, own, (_, codes) in zip(columns, meanings, found, strict=True):
        table = [code_of.get(label, MISSING) for label in own]
        if table != list(range(len(table))):
            codes = np.array([*table, MISSING], dtype=np.int32)[codes]
        if not allow_missing and len(codes) and codes.min() == MISSING:
            raise cells.error("the label is missing", int(codes.argmin()))
        coded.append(codes)
    return Labelled(classes, coded)


def refuse_scores(classes: Collection[Label], cells: Cells) -> None:
    """Refuse a column with so many fractional labels that it must hold scores."""
    if (fractional := sum(isinstance(label, float) for label in classes)) >= MAX_FRACTIONAL:
        raise cells.error(
            f"{count(fractional, 'distinct fractional label')} are probably scores, not classes"
        )


def find_class(label: Any, classes: Sequence[Label]) -> int | None:
    """Find a class's index from its label, or from its text on a command line."""
    label = label.item() if isinstance(label, np.generic) else label
    for spelling in label, from_text(label) if isinstance(label, str) else str(label):
        if spelling in classes:
            return classes.index(spelling)
    return None


def _int_if_whole(value: float) -> int | float:
    return int(value) if value.is_integer() else value


def _meaning(value: Any, cells: Cells, exact: bool) -> Label:
    if isinstance(value, str):
        if not cells.is_from_file:
            return value
        label = from_text(value)
        return value if exact and not isinstance(label, str) and str(label) != value else label
    return value if isinstance(value, int) else _int_if_whole(float(value))


def _without_missing(
    labels: dict[Label, None], cells: Cells, allow_missing: bool
) -> dict[Label, None]:
    """Among numbers, NA can only mean a missing label. Among words it may be a class."""
    suspects = [label for label in labels if label in LOOKS_MISSING]
    others = {label: None for label in labels if label not in LOOKS_MISSING}
    words = [label for label in others if isinstance(label, str)]
    # Among numbers, a ? or a #DIV/0! probably marks a missing label, so ask the user.
    if len(words) < len(others) and all(re.fullmatch(r"[-?.*/–]+|#.+[!?]", word) for word in words):
        suspects = [*words, *suspects]
    if suspects and words:
        remedy = (
            f"give --missing {suspects[0]} (missing=)" if allow_missing else "remove those rows"
        )
        raise InputError(
            f"{cells.origin.name if cells.origin else cells.name}: "
            f"{quote(suspects[0])} may be a class or a missing label. "
            f"If it is missing, {remedy}. If it is a class, "
            "give --exact-labels (exact_labels=True)."
        )
    return others


def _check_spellings(
    labels: Collection[Label],
    columns: Sequence[Cells],
    values: list[list[Any]],
    meanings: list[list[Label | None]],
    on_note: Callable[[str], None],
) -> None:
    alike: dict[str, list[Label]] = {}
    for label in labels:
        key = unicodedata.normalize("NFKC", str(label)).casefold().strip().removesuffix(".")
        alike.setdefault(re.sub(r"^0+(?=\d+$)", "", key), []).append(label)
    look_alikes: list[Any] = next((each for each in alike.values() if len(each) > 1), [])
    # 1.1 and 1.10 in one column are more likely two codes than one number.
    for own, meant in zip(values, meanings, strict=True):
        first: dict[Label, Any] = {}
        for value, number in zip(own, meant, strict=True):
            if isinstance(number, float) and first.setdefault(number, value) != value:
                look_alikes = [first[number], value]
    if not look_alikes:
        return
    origin = next((cells.origin for cells in columns if cells.is_from_file), None)
    if origin:
        raise origin.error(
            f"the labels {examples(look_alikes)} differ only in how they are written. "
            f"Spell them alike. {KEEP_APART}"
        )
    if len({isinstance(label, str) for label in look_alikes}) > 1:
        raise InputError(
            f"the labels {examples(look_alikes)} are a number and text. Give all as one type."
        )
    on_note(
        f"the labels {examples(look_alikes)} differ only in how they are written, "
        "and count as different classes"
    )
