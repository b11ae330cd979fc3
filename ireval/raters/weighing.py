"""A ground truth that weighs the raters by their confusion matrices: Dawid and Skene's model."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ireval.errors import InputError, count, note
from ireval.labels.columns import MISSING
from ireval.options import checks_keywords
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.raters.truth import _item_index, _labels, _series
from ireval.raters.votes import MAX_DENSE_CELLS, Votes, check_votes
from ireval.typing import Label
from ireval.util import arrow
from ireval.util.arrays import Array, Floats, Ints
from ireval.util.tables import Frame, frame, to_pandas

if TYPE_CHECKING:
    import pandas as pd

MAX_ITERATIONS = 1000
TOLERANCE = 1e-5  # the fit has converged once no probability moves by more
FLOOR = 1e-10  # the least expected count, so that no single vote rules a class out
TIE = 1e-9  # probabilities that are closer than this are equal
MAX_CLASSES, SMALL = 200, 2_000_000  # any number is taken if votes times classes is this small
ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class DawidSkene(Printable):
    """Each item's most probable class and each rater's quality, from `dawid_skene`.

    Attributes
    ----------
    labels : pandas.Series
        The ground truth.
    probabilities : pandas.DataFrame
        Each item's probability of each class.
    raters : pandas.DataFrame
        Each rater's quality.
    converged : bool
        Whether the probabilities had stopped changing.
    iterations : int
        The number of iterations that the fit took.
    notes : list of str
        What a reader should know, such as that the fit did not converge.
    settings : dict
        The `method` and `max_iterations`.

    Examples
    --------
    >>> from ireval import raters
    >>> votes = raters.read_votes([[1, 1, 1], [0, 0, 0], [1, 1, 0]], "raters")
    >>> raters.dawid_skene(votes).converged
    True
    """

    converged: bool
    iterations: int
    notes: list[str]
    settings: dict[str, Any]
    _votes: Votes
    _probabilities: Floats  # a row for each item that has votes
    _codes: Ints  # each item's class, or MISSING

    @property
    def labels(self) -> pd.Series[Any]:
        """The most probable labels by item id, ready for `classification.evaluate`."""
        return _series(self._votes, _labels(self._votes)[self._codes], self._voted, "dawid_skene")

    @property
    def probabilities(self) -> pd.DataFrame:
        """The probabilities, with a row for each item id and a column for each class."""
        import pandas as pd

        index = _item_index(self._votes, self._voted)
        return pd.DataFrame(self._probabilities, index, self._votes.classes, copy=True)

    @property
    def raters(self) -> pd.DataFrame:
        """The raters, least accurate first.

        Columns: rater, votes, accuracy (the expected share of their votes that are right).
        """
        return to_pandas(self._raters())

    def uncertain(self, n: int = ROWS_SHOWN) -> pd.DataFrame:
        """List the items most worth another vote: those whose label is least probable.

        Parameters
        ----------
        n : int, default 10
            The number of items.

        Returns
        -------
        pandas.DataFrame
            Columns: item, votes, label, probability.

        Examples
        --------
        >>> from ireval import raters
        >>> votes = raters.read_votes([[1, 1, 1], [0, 0, 0], [1, 1, 0]], "raters")
        >>> len(raters.dawid_skene(votes).uncertain(2))
        2
        """
        _check_positive("n", n)
        return to_pandas(self._items(self._least_certain(n)))

    @property
    def _voted(self) -> Array:
        return np.asarray(self._codes != MISSING)

    def _least_certain(self, n: int) -> Array:
        return np.argsort(self._probabilities.max(axis=1), kind="stable")[:n]

    def _items(self, rows: Array | slice = slice(None)) -> Frame:
        """The label and its probability, for these rows of `_probabilities`."""
        items = np.flatnonzero(self._voted)[rows]
        classes: list[Label] = self._votes.classes
        names = classes if self._votes._is_numeric else list(map(str, classes))
        return frame(
            {
                "item": self._votes.items.take(arrow.from_numpy(items)),
                "votes": self._votes.totals[items].astype(np.int64),
                "label": arrow.as_column(names).take(arrow.from_numpy(self._codes[items])),
                "probability": self._probabilities[rows].max(axis=1),
            }
        )

    def _raters(self) -> Frame:
        rows = self._voted.cumsum() - 1
        ballots = {name: own for name, own in self._votes._ballots.items() if len(own.items)}
        accuracy = np.array(
            [self._probabilities[rows[own.items], own.labels].mean() for own in ballots.values()]
        )
        cast = np.array([len(own.items) for own in ballots.values()])
        table = frame({"rater": list(ballots), "votes": cast, "accuracy": accuracy})
        return table.take(arrow.from_numpy(accuracy.argsort(kind="stable")))

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        tables = {"items": self._items()} if details else {}
        uncertain = self._items(self._least_certain(ROWS_SHOWN))
        return tables | {"quality": self._raters(), "uncertain": uncertain}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        items = [style.grid(self._items(), "Items")] if details else []
        return [*items, *self._overview(style, details)]

    def _overview(self, style: Style, all_raters: bool) -> list[Grid]:
        raters = self._raters()
        shown = raters if all_raters else raters[:ROWS_SHOWN]
        outcome = "converged" if self.converged else "had not converged"
        caption = (
            f"{len(shown):,} of {count(len(raters), 'rater')}, least accurate first. accuracy: the "
            "expected share of their votes that are right. "
            f"Dawid-Skene {outcome} after {count(self.iterations, 'iteration')}."
        )
        uncertain = self._items(self._least_certain(ROWS_SHOWN))
        return [
            style.grid(shown, "Quality of the raters", caption),
            style.grid(uncertain, "Items most worth another vote"),
        ]


@checks_keywords()
def dawid_skene(votes: Votes, *, max_iterations: int = MAX_ITERATIONS) -> DawidSkene:
    """Estimate a ground truth that weighs each rater by the mistakes that they tend to make.

    Each rater has a confusion matrix, and raters err independently given the true class. The
    matrices and the items' classes are fitted together by EM, which starts from each item's shares
    of the votes, so nothing is random. Raters may skip items. Items without votes are left out.

    Parameters
    ----------
    votes : Votes
        From `read_votes`. Counts are refused, because they do not say who voted.
    max_iterations : int, default 1000
        The fit stops here, with a note, if a probability still changes by more than 1e-5.

    Returns
    -------
    DawidSkene
        Its `labels`, `probabilities`, `raters` and `uncertain()` items. Of equally probable
        classes the first is taken, with a note.

    References
    ----------
    Dawid and Skene (1979). Maximum likelihood estimation of observer error-rates using the EM
    algorithm. Applied Statistics 28(1).

    Examples
    --------
    >>> from ireval import raters
    >>> rows = [["cat", "cat", "dog"], ["dog", "dog", "dog"], ["cat", None, "dog"]]
    >>> raters.dawid_skene(raters.read_votes(rows, "raters")).labels.to_dict()
    {0: 'cat', 1: 'dog', 2: 'cat'}
    """
    _check_positive("max_iterations", max_iterations)
    if not check_votes(votes)._ballots:
        raise InputError("Dawid-Skene needs to know who cast each vote, and counts do not say")
    if votes.totals.max() < 2:
        raise InputError("Dawid-Skene needs items with two or more votes, to compare the raters")
    probabilities, iterations, converged = _fit(votes, max_iterations)
    is_best = probabilities >= probabilities.max(axis=1, keepdims=True) - TIE
    codes = np.full(len(votes), MISSING, np.int64)
    codes[votes.totals > 0] = is_best.argmax(axis=1)

    notes = []
    if not converged:
        notes.append(f"Dawid-Skene did not converge in {count(iterations, 'iteration')}")
    if tied := int((is_best.sum(axis=1) > 1).sum()):
        notes.append(f"{count(tied, 'item')} with equally probable classes, given the first")
    if votes.totals.max() < 3:
        notes.append("no item has three votes, so Dawid-Skene cannot tell well which rater errs")
    for text in notes:
        note(text)
    settings = {"method": "dawid-skene", "max_iterations": int(max_iterations)}
    return DawidSkene(converged, iterations, notes, settings, votes, probabilities, codes)


def _fit(votes: Votes, max_iterations: int) -> tuple[Floats, int, bool]:
    """The probabilities for the items with votes, the iterations taken, and if EM converged."""
    from scipy.sparse import csr_array

    # An answer is a (rater, label) pair that occurs. Only these rows of the matrices are kept.
    ballots, width = list(votes._ballots.values()), len(votes.classes)
    items = np.concatenate([own.items for own in ballots])
    pairs = [rater * width + own.labels.astype(np.int64) for rater, own in enumerate(ballots)]
    answers, columns = np.unique(np.concatenate(pairs), return_inverse=True)
    is_slow = width > MAX_CLASSES and len(items) * width > SMALL
    if is_slow or max(len(votes), len(answers)) * width > MAX_DENSE_CELLS:
        raise InputError(
            f"too many classes for Dawid-Skene: {votes._describe()}. Use the majority."
        )
    _, starts, raters = np.unique(answers // width, return_index=True, return_inverse=True)
    voted = np.flatnonzero(votes.totals)
    given = csr_array((np.ones(len(items)), (items, columns)), (len(votes), len(answers)))[voted]

    # A row for each class, because sums and maxima down a few long rows are the fastest.
    probabilities = votes.counts[voted].toarray().T / votes.totals[voted]
    for iteration in range(1, max_iterations + 1):
        prior = np.maximum(probabilities.mean(axis=1, keepdims=True), FLOOR)
        expected = np.maximum(given.T @ probabilities.T, FLOOR)
        confusion = expected / np.add.reduceat(expected, starts)[raters]

        log_joint = np.ascontiguousarray((given @ np.log(confusion)).T) + np.log(prior)
        joint = np.exp(log_joint - log_joint.max(axis=0))
        previous, probabilities = probabilities, joint / joint.sum(axis=0)
        if np.abs(probabilities - previous).max() <= TOLERANCE:
            return probabilities.T, iteration, True
    return probabilities.T, max_iterations, False


def _check_positive(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of 1 or more, not {value!r}")
