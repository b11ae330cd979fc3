"""The items of a test set: their true labels, weights and clusters, and which are left out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ireval.classification.predictions.sampling import Sampling
from ireval.classification.reading.labels import Encoded, has_single_labels, read_labels
from ireval.errors import InputError, count, quote
from ireval.labels.alignment import aligned, take
from ireval.labels.classes import encode, find_class, from_text
from ireval.labels.columns import Cells, as_cells
from ireval.typing import Label, Labels, Numbers
from ireval.util import arrow, cached_property
from ireval.util.arrays import Bools, Floats, Ints


class Items:
    """Those whose true label is not `ignore`, and whose weight is not 0.

    `rows` has their positions if any were left out. Whoever reads more about them adds to `notes`.
    """

    def __init__(
        self,
        truth: Labels,
        weights: Numbers | None = None,
        clusters: Labels | None = None,
        ignore: Label | None = None,
        exact: bool = False,
    ) -> None:
        given = {"truth": truth, "weights": weights, "clusters": clusters}
        self._given = aligned(
            {n: own for n, own in given.items() if n == "truth" or own is not None}
        )
        self.ignore, self.exact = ignore, exact
        self.notes: list[str] = []
        self.rows: Ints | None = None
        if ignore is not None:
            self._leave_out_ignored(ignore)
        self.sampling = Sampling(
            None if weights is None else self._read_weights(),
            None if clusters is None else self._read_clusters(),
        )
        self.truth = self._kept("truth", self._given["truth"])

    @property
    def settings(self) -> dict[str, Any]:
        return {"ignore": self.ignore} | self.sampling.settings

    @cached_property
    def labels(self) -> Encoded:
        """The truth alone."""
        return read_labels({"truth": self.truth}, self.exact, self.notes)

    def read(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        """Further columns, checked to be about the same items, and without those left out."""
        checked = aligned(self._given | dict(columns))
        if has_index := [name for name in columns if hasattr(checked[name], "iloc")]:
            self._given[has_index[0]] = checked[has_index[0]]  # later ones must have its index too
        return {name: self._kept(name, checked[name]) for name in columns}

    def cells(self, values: Any, name: str) -> Cells:
        """A column of the kept items, whose errors name the positions that were given."""
        cells = as_cells(values, name)
        return replace(cells, lines=self.rows) if cells.lines is None else cells

    def _kept(self, name: str, values: Any) -> Any:
        if self.rows is None:
            return values
        if isinstance(values, Cells):
            lines = self.rows if values.lines is None else values.lines[self.rows]
            # An encoded column would keep the ignored label in its dictionary.
            kept = arrow.take(arrow.plain(values.values), self.rows)
            return replace(values, values=kept, lines=lines)
        kept = take(values, self.rows)
        return self.cells(kept, name) if has_single_labels(kept) else kept

    def _leave_out_ignored(self, ignore: Label) -> None:
        is_ignored = _is_ignored(self._given["truth"], ignore, self.exact)
        if is_ignored.all():
            raise InputError(f"every item has the ignored label {quote(ignore)}")
        if not is_ignored.any():
            self.notes.append(f"no item has the ignored label {quote(ignore)}")
            return
        left_out = count(int(is_ignored.sum()), "item")
        self.notes.append(f"{left_out} with the true label {quote(ignore)} left out")
        self.rows = np.flatnonzero(~is_ignored)

    def _read_weights(self) -> Floats:
        cells = as_cells(self._kept("weights", self._given["weights"]), "weights")
        weights = cells.numbers("weight")
        if (bad := (weights < 0) | np.isinf(weights)).any():
            raise cells.error("a weight must be a finite number of 0 or more", int(bad.argmax()))
        if not weights.any():
            raise cells.error("every weight is 0")
        if weights.all():
            return weights.copy()
        counted = np.flatnonzero(weights)
        self.notes.append(f"{count(len(weights) - len(counted), 'item')} of weight 0 left out")
        self.rows = counted if self.rows is None else self.rows[counted]
        return weights[counted]

    def _read_clusters(self) -> Ints:
        cells = as_cells(self._kept("clusters", self._given["clusters"]), "clusters")
        names, (codes,) = encode([cells], exact=True)
        if len(names) < 2:
            raise cells.error("intervals and tests need two clusters or more, but there is one")
        return codes.astype(np.int64)


def _is_ignored(truth: Any, ignore: Label, exact: bool) -> Bools:
    if not isinstance(ignore, Label | np.generic):
        raise InputError(f"ignore must be one label, not {quote(ignore)}")
    if not has_single_labels(truth):
        raise InputError(
            "ignore needs one true label for each item. If the rows are padded sequences, "
            "join them into one, as ravel() does."
        )
    cells = as_cells(truth, "truth")
    labels, codes = cells.distinct()
    if cells.is_from_file and not exact:
        labels = [from_text(label) if isinstance(label, str) else label for label in labels]
    found = [code for code, label in enumerate(labels) if find_class(ignore, [label]) is not None]
    return np.isin(codes, found)
