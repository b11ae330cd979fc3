"""All that `ireval raters` prints: the ground truth, the agreement and the entropy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from ireval.errors import InputError, count, examples, quote
from ireval.labels.classes import encode
from ireval.labels.columns import MISSING, read_cells
from ireval.loaders.resolve import opened
from ireval.loaders.roles import names_a_pair, role_of
from ireval.options import checks_keywords
from ireval.options.labels import TruthOptions
from ireval.output.exact import IDS
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.raters.baseline import Entropy, entropy
from ireval.raters.coefficients import Agreement, agreement
from ireval.raters.columns import ID_NAMES, as_names, item_ids, item_parts, open_votes
from ireval.raters.reading import ReadingOptions, read_votes
from ireval.raters.truth import mean_values, middles, winners
from ireval.raters.votes import Votes
from ireval.raters.weighing import DawidSkene, dawid_skene
from ireval.sources.cells import as_ids
from ireval.sources.opening import open_table
from ireval.sources.table import Table, plain
from ireval.typing import (
    Label,
    MajorityTies,
    Scale,
    SupportsArray,
    TableSource,
    TruthMethod,
    VoteLayout,
)
from ireval.util import arrow
from ireval.util.arrays import Ints
from ireval.util.tables import (
    Frame,
    columns_of,
    frame,
    stacked,
)

TIE_RULES = {
    "drop": "left out",
    "lowest": "given the lowest of the tied labels",
    "highest": "given the highest of the tied labels",
    "random": "given one of the tied labels at random",
    "error": "which would be an error",
}
MAX_SHARE_COLUMNS = 100
CLASSES_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Printable):
    """The ground truth, the agreement and the entropy of some votes. `summarise` returns it.

    With `details=True`, `render` and `save` also give each item's ground truth. Where an item
    is a query and a document, that table can be read as qrels.

    Attributes
    ----------
    votes : Votes
        The votes that were read.
    agreement : Agreement
        How far the raters agree.
    entropy : Entropy
        The human baseline and, if there were predictions, the classifier's entropy.
    dawid_skene : DawidSkene or None
        The fitted model, with `method="dawid-skene"`.
    tied : int
        The number of items with a tied majority.
    notes : list of str
        What a reader of the result should know.
    settings : dict
        The `layout`, `scale`, `method`, `ties`, `seed` and `level`.

    Examples
    --------
    >>> from ireval import raters
    >>> summary = raters.summarise([[2, 2, 2], [0, 1, 1]], "raters")
    >>> print(summary.render("csv", details=True))
    item,votes,majority,mean,median
    0,3,2,2.0,2.0
    1,3,1,0.666...,1.0
    """

    votes: Votes
    agreement: Agreement
    entropy: Entropy
    dawid_skene: DawidSkene | None
    tied: int
    notes: list[str]
    settings: dict[str, Any]
    _truth: Ints  # each item's class, or MISSING
    _roles: Sequence[str] = ()  # of an item's two columns, if it is a query and a document
    _ids = IDS

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        tables = {"items": self._items()} if details else {}
        tables |= self.agreement._tables(details)
        tables["classes"] = self._classes()
        if self.dawid_skene:
            tables |= self.dawid_skene._tables()
        return tables | self.entropy._tables()

    def _flat(self, details: bool = False) -> Frame:
        """Each item's ground truth, or the coefficients and under them the entropies."""
        if details:
            return self._items()
        decisions, *figures = columns_of(self.entropy._flat()).values()
        columns = [arrow.joined("entropy(", decisions, ")"), *figures]
        coefficients = self.agreement._flat()
        return stacked(
            [coefficients, frame(dict(zip(coefficients.column_names, columns, strict=True)))]
        )

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        rule = TIE_RULES[self.settings["ties"]]
        classes = self._classes() if details else self._classes()[:CLASSES_SHOWN]
        if self.dawid_skene:
            caption = "Each item has its most probable class under Dawid and Skene's model."
            fit = self.dawid_skene._overview(style, details)
        else:
            caption = f"{count(self.tied, 'item')} with a tied majority, {rule}."
            fit = []
        truth = style.grid(classes, "Ground truth", caption)
        items = [style.grid(self._items(), "Items")] if details else []
        return [
            *items,
            truth,
            *fit,
            *self.agreement._grids(style, details),
            *self.entropy._grids(style),
        ]

    def _class_names(self) -> arrow.Column:
        return arrow.from_strings(list(map(str, self.votes.classes)))

    def _classes(self) -> Frame:
        won = np.bincount(self._truth[self._truth != MISSING], minlength=len(self.votes.classes))
        cast = self.votes.counts.sum(axis=0).astype(np.int64)
        name = "label_of" if self.dawid_skene else "majority_of"
        return frame({"class": self._class_names(), "votes": cast, name: won})

    def _items(self) -> Frame:
        votes, names = self.votes, self._class_names()
        voted = votes.totals > 0
        truth = names.take(arrow.from_numpy(self._truth, missing=self._truth == MISSING))
        items = votes.items.cast(arrow.TEXT)
        columns: dict[str, Any] = {"item": items, "votes": votes.totals.astype(np.int64)}
        if self.dawid_skene:
            probability = np.full(len(votes), np.nan)
            probability[voted] = self.dawid_skene._probabilities.max(axis=1)
            columns |= {"dawid_skene": truth, "probability": probability}
        else:
            columns["majority"] = truth
        if votes._is_numeric:
            lower, upper = middles(votes)
            values = votes._values("the median")
            middle = (values[lower] + values[upper]) / 2
            columns |= {"mean": mean_values(votes), "median": np.where(voted, middle, np.nan)}
        else:
            if votes.is_ordered:
                columns["median"] = names.take(arrow.from_numpy(middles(votes)[0], missing=~voted))
            if len(names) <= MAX_SHARE_COLUMNS:
                shares = votes.counts.toarray() / np.maximum(votes.totals, 1)[:, np.newaxis]
                for name, column in zip(votes.classes, shares.T, strict=True):
                    columns[f"share_{name}"] = column
        if self._roles:
            columns |= dict(zip(self._roles, item_parts(items), strict=True), relevance=truth)
        return frame(columns)


@checks_keywords(ReadingOptions)
def summarise(
    source: Votes | TableSource | SupportsArray,
    layout: VoteLayout | None = None,
    *,
    predicted: str | None = None,
    predictions: TableSource | None = None,
    scale: Scale = "nominal",
    method: TruthMethod = "majority",
    ties: MajorityTies = "drop",
    seed: int = 0,
    level: float = 0.05,
    **reading: Unpack[ReadingOptions],
) -> Summary:
    """Read votes and report their ground truth, agreement and entropy, as `ireval raters` does.

    Parameters
    ----------
    source : path, frame, array, list of rows or Votes
        The votes.
    layout : {"long", "raters", "counts"}, optional
        The table's layout, as in `read_votes`.
    predicted : str, optional
        The column with a classifier's labels. It is in `predictions` if that is given, and
        otherwise in `source`.
    predictions : path or frame, optional
        A separate table with the classifier's labels. It is paired with the votes by its column
        of item ids or, if neither table has ids, by row.
    scale : {"nominal", "ordinal", "interval"}, default "nominal"
        The scale of Krippendorff's alpha, as in `agreement`.
    method : {"majority", "dawid-skene"}, default "majority"
        How the votes become a ground truth: as in `majority` or in `dawid_skene`.
    ties : {"drop", "lowest", "highest", "random", "error"}, default "drop"
        What happens to an item with a tied majority, as in `majority`.
    seed : int, default 0
        The seed for `ties="random"`.
    level : float, default 0.05
        The significance level. Intervals have confidence `1 - level`.
    **reading
        `item`, `header`, `columns`, `classes`, `missing`, `exact_labels` and `skip`, as in
        `read_votes`.

    Returns
    -------
    Summary
        Print it for the whole report, or use its `votes`, `agreement` and `entropy`.

    Examples
    --------
    >>> from ireval import raters
    >>> summary = raters.summarise(
    ...     "docs/sample/votes.csv", "raters", item="clip", predicted="model"
    ... )
    >>> summary.tied, round(summary.agreement["alpha"], 2), round(summary.entropy.classifier, 2)
    (3, 0.61, 0.42)
    """
    chosen = TruthOptions(scale=scale, method=method, ties=ties, seed=seed, level=level)
    if ties != "random":
        chosen.unused(["seed"], "unless ties are broken at random")
    if method != "majority" and ties != "drop":
        raise InputError("--ties (ties= in Python) is only for the majority")
    source = opened(source)
    if predicted and predictions is None:
        reading["skip"] = [*reading.get("skip", ()), predicted]
    votes = read_votes(source, layout, scale=scale, **reading)
    keys = as_names(reading.get("item"))
    expected = as_names(predicted)
    labels = None
    if predictions is not None:
        table = open_table(predictions, expected, "the predictions")
        labels = _read_predictions(table, predicted, keys, votes, is_separate=True)
    elif predicted is not None:
        table = open_votes(source, expected, reading.get("header", True), "the predictions")
        labels = _read_predictions(table, predicted, keys, votes, is_separate=False)
    settings = {"layout": layout or "long"} | chosen.settings()
    agreed = agreement(votes, scale, level=level)
    entropies = entropy(votes, labels, level=level)
    truth, tied = winners(votes, ties, seed)
    notes = agreed.notes + entropies.notes
    fit = None
    if method == "dawid-skene":
        fit = dawid_skene(votes)
        truth = fit._codes
        notes += fit.notes
    is_pair = len(keys) == 2 and names_a_pair(keys, "qrels")
    roles = [str(role_of(key, "qrels")) for key in keys] if is_pair else []
    return Summary(votes, agreed, entropies, fit, tied, notes, settings, truth, roles)


def _read_predictions(
    table: Table, predicted: str | None, item: list[str], votes: Votes, is_separate: bool
) -> list[Label] | dict[str, Label]:
    """Read the predicted labels: by id if the table has the items' column, else in row order."""
    by_spelling = {plain(name): name for name in table.names}
    wanted = table.named(item) or ["item"]
    keys = [by_spelling[plain(name)] for name in wanted if plain(name) in by_spelling]
    if len(keys) < len(wanted):
        keys = [by_spelling["item"]] if "item" in by_spelling else []
    others = [name for name in table.names if name and name not in keys]
    if predicted is None and len(others) != 1:
        raise table.origin.error("say which column holds the predictions, with --predicted")
    has_ids = any(plain(name) in ID_NAMES for name in table.names) and is_separate
    if not keys and (has_ids or not _has_numbered_items(votes)):
        raise table.origin.error(
            f"the predictions need a column {examples(wanted)} with the items' ids, "
            "and so do the votes (--item)"
        )
    name = predicted or others[0]
    cells = read_cells(table, [name, *keys])
    classes, (codes,) = encode([cells[name]], exact=True)
    labels = [classes[code] for code in codes.tolist()]
    if not keys:
        return labels
    ids = as_ids(item_ids([cells[key] for key in keys]).values, "item", table.origin).to_pylist()
    by_item: dict[str, Label] = {}
    for row, (item_id, label) in enumerate(zip(ids, labels, strict=True)):
        if by_item.setdefault(item_id, label) != label:
            raise cells[name].error(f"item {quote(item_id)} has a second prediction", row)
    return by_item


def _has_numbered_items(votes: Votes) -> bool:
    """Whether the items' ids are just their row numbers."""
    return bool(votes.items.equals(arrow.from_numpy(np.arange(len(votes)))))
