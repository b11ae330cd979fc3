"""Text that stands for a missing label."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Collection, Sequence

from ireval.errors import InputError, quote
from ireval.labels.columns import Cells
from ireval.typing import Label

FROM_PYTHON = {"None", "nan", "<NA>"}  # what `str` makes of a missing value
MARKERS = FROM_PYTHON | {"NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null", "\\N"}
# These are ordinary classes among words, but suspect among numbers.
MARKER_AMONG_NUMBERS = re.compile(
    r"(?i)[-?.*/–—_]+|#.+|[(<\[]?"
    r"(n[./]?a\.?|-?nan|nat|null|nil|none|undefined|missing|blank|empty|unknown|skip(ped)?|error)"
    r"[)>\]]?"
)
IF_A_CLASS = "If it is a class, give --exact-labels (exact_labels=True)."


def missing_markers(
    labels: Collection[Label],
    columns: Sequence[Cells],
    allow_missing: bool,
    on_note: Callable[[str], None],
) -> set[Label]:
    """Find the labels that can only mean a missing one, as NA does among numbers.

    Ask about a label that may also be a class, as NA may among words.
    """
    text = [label for label in labels if isinstance(label, str)]
    markers = [label for label in text if label in MARKERS]
    words = [label for label in text if label not in MARKERS]
    has_numbers = len(text) < len(labels)
    is_from_file = any(cells.is_from_file for cells in columns)
    if not words and (has_numbers or is_from_file):
        return set(markers)
    if has_numbers and all(map(MARKER_AMONG_NUMBERS.fullmatch, words)):
        suspects = words
    elif is_from_file:
        suspects = markers
    else:
        suspects = [label for label in markers if label in FROM_PYTHON]
    if not suspects:
        return set()
    if not is_from_file and not allow_missing:
        on_note(f"the text {quote(suspects[0])} counts as a class, not as a missing label")
        return set()
    remedy = "remove those rows"
    if allow_missing:
        remedy = f"give --missing {shlex.quote(suspects[0])} (missing=)"
    origin = columns[0].origin
    raise InputError(
        f"{origin.name if origin else columns[0].name}: {quote(suspects[0])} may be a class or "
        f"a missing label. If it is missing, {remedy}. {IF_A_CLASS}"
    )


def missing_label(cells: Cells, row: int) -> InputError:
    """The error for a row without a label, where every row needs one."""
    if cells[row] in MARKERS:
        return cells.error(
            f"the label is missing: found {quote(cells[row])}. Fill it in or remove the row. "
            + IF_A_CLASS,
            row,
        )
    return cells.error("the label is missing", row)
