"""The agreement between raters, as a result that holds every coefficient."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ireval.errors import InputError, check_choice, count, note, quote
from ireval.options import checks_keywords
from ireval.options.analysis import LEVEL
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.raters import breakdowns, chance
from ireval.raters.chance import Coefficient
from ireval.raters.votes import Votes, check_votes
from ireval.sources.table import plain
from ireval.typing import Scale, choices
from ireval.util import cached_property
from ireval.util.tables import (
    Frame,
    from_records,
    to_pandas,
)

if TYPE_CHECKING:
    import pandas as pd

ROWS_SHOWN = 10
MAX_PAIRED_WITHOUT_DETAILS = 6
ALIASES = {"fleisskappa": "fleiss", "cohenkappa": "cohen", "krippendorffalpha": "alpha"}


class Agreement(Printable):
    """How far raters agree, and where they differ. `agreement` returns it.

    `result[name]` is the value of a coefficient. The names are:

    - `observed`: the share of pairs of votes that agree.
    - `fleiss`: Fleiss' kappa.
    - `alpha`: Krippendorff's alpha on the chosen scale. `alpha_nominal` and, for ordered labels,
      `alpha_ordinal` and `alpha_interval` name a scale.
    - `cohen`: Cohen's kappa, if there are two raters. Ordered labels also have `cohen_linear`
      and `cohen_quadratic`.

    Attributes
    ----------
    summary, pairs, raters, confused : pandas.DataFrame
        The coefficients, and the agreement by pair of raters, by rater and by pair of classes.
    votes : Votes
        The votes that were analysed.
    notes : list of str
        What a reader of the result should know.
    settings : dict
        The `scale` and the `level`.

    Examples
    --------
    >>> from ireval import raters
    >>> votes = raters.read_votes("docs/sample/votes.csv", "raters", item="clip", skip=["model"])
    >>> result = raters.agreement(votes)
    >>> result.summary.round(2)
                   value   low  high
    coefficient
    observed        0.71  0.65  0.76
    fleiss          0.61  0.53  0.68
    alpha_nominal   0.61  0.52  0.68
    >>> result.raters["rater"].tolist()
    ['r4', 'r3', 'r1', 'r2']
    """

    def __init__(self, votes: Votes, scale: Scale, level: float) -> None:
        self.votes = votes
        self.notes = []
        self.settings = {"scale": scale, "level": level}
        self._scale, self._level = scale, level
        self._estimators = _estimators(votes)
        self._estimates: dict[str, Coefficient] = {}

    def __getitem__(self, key: str) -> float:
        return self._estimate(key).value

    def interval(self, key: str) -> tuple[float, float]:
        """Give the confidence interval of a coefficient.

        It is a score interval, so it has width even if the raters always agree. It takes the items
        as independent or, in the result of `compare_qrels`, the queries.

        Parameters
        ----------
        key : str
            The coefficient's name, such as `alpha`.

        Returns
        -------
        tuple of float
            The lower and the upper end, with confidence `1 - level`.

        Examples
        --------
        >>> from ireval import raters
        >>> path = "docs/sample/votes.csv"
        >>> votes = raters.read_votes(path, "raters", item="clip", skip=["model"])
        >>> raters.agreement(votes).interval("alpha")
        (0.52..., 0.67...)
        """
        return self._estimate(key).interval(self._level)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each coefficient, with its `value` and its interval from `low` to `high`."""
        return to_pandas(self._summary()).set_index("coefficient")

    @property
    def pairs(self) -> pd.DataFrame:
        """Cohen's kappa for each pair of raters who share items.

        The columns are `rater`, `other`, `items`, `observed`, `kappa`, and kappa's interval from
        `low` to `high`. Three or more ordered classes add the `linear` and `quadratic` kappas.
        """
        return to_pandas(breakdowns.by_pair(self.votes, self._level))

    @property
    def raters(self) -> pd.DataFrame:
        """Each rater's agreement with the other votes on the same items, lowest kappa first.

        The columns are `rater`, `items`, `observed`, its interval from `low` to `high`, and
        `kappa`, which corrects `observed` for chance.
        """
        return to_pandas(breakdowns.by_rater(self.votes, self._level))

    @property
    def confused(self) -> pd.DataFrame:
        """Each `class` and `other` class that raters mix up, by `share` of all disagreement."""
        return to_pandas(breakdowns.confused_classes(self.votes))

    def disputed(self, limit: int = ROWS_SHOWN) -> pd.DataFrame:
        """List the items whose votes differ most.

        Parameters
        ----------
        limit : int, default 10
            The largest number of items to list.

        Returns
        -------
        pandas.DataFrame
            The columns are `item`, `disagreement` and `votes`. On the nominal scale,
            `disagreement` is the share of pairs of votes that differ. On the others it is their
            mean squared difference.

        Examples
        --------
        >>> from ireval import raters
        >>> path = "docs/sample/votes.csv"
        >>> votes = raters.read_votes(path, "raters", item="clip", skip=["model"])
        >>> raters.agreement(votes).disputed(1)
          item  disagreement                         votes
        0  c50           1.0  angry (1), glad (1), sad (1)
        """
        return to_pandas(breakdowns.disputed_items(self.votes, self._scale, limit))

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        raters = len(self.votes._ballots)
        max_paired = breakdowns.MAX_PAIRED_RATERS if details else MAX_PAIRED_WITHOUT_DETAILS
        tables = {"agreement": self._summary()}
        if 2 < raters <= max_paired:
            tables["pairs"] = breakdowns.by_pair(self.votes, self._level)
        if raters > 2:
            tables["raters"] = breakdowns.by_rater(self.votes, self._level)
        tables["confused"] = breakdowns.confused_classes(self.votes)
        tables["disputed"] = self._disputed
        return tables

    @cached_property
    def _disputed(self) -> Frame:
        return breakdowns.disputed_items(self.votes, self._scale, ROWS_SHOWN)

    def _grids(
        self, style: Style, details: bool = False, without: Collection[str] = ()
    ) -> list[Grid]:
        shared = int(np.count_nonzero(self.votes.totals > 1))
        caption = f"{self.votes._describe()}; {count(shared, 'item')} with two or more votes."
        if self.votes._queries is not None:
            queries = self._estimate("observed").degrees_of_freedom + 1
            caption += f" The intervals take their {count(queries, 'query')} as the sample."
        titles_and_captions = {
            "agreement": ("Agreement", caption),
            "pairs": ("Pairs of raters", "kappa is Cohen's."),
            "raters": (
                "Each rater against the others",
                "The lowest kappa is first. kappa corrects the observed agreement for chance.",
            ),
            "confused": (
                "Classes that raters confuse",
                "share is these two classes' part of all the disagreement.",
            ),
            "disputed": ("The most disputed items", ""),
        }
        grids = []
        for name, table in self._tables(details).items():
            if name in without or not len(table):
                continue
            shown = table if details or name in ("agreement", "pairs") else table[:ROWS_SHOWN]
            grids.append(style.grid(shown, *titles_and_captions[name]))
        return grids

    def _estimate(self, key: str) -> Coefficient:
        """Compute a coefficient once, under any spelling of its name."""
        names = {plain(name): name for name in self._estimators}
        names["alpha"] = f"alpha_{self._scale}"
        name = names.get(ALIASES.get(plain(key), plain(key)))
        if name is None:
            raise InputError(
                f"there is no coefficient {quote(key)} here, only alpha, "
                f"{', '.join(self._estimators)}. "
                "With more than two raters, `.pairs` has Cohen's kappa for each pair."
            )
        if name not in self._estimates:
            self._estimates[name] = self._estimators[name]()
        return self._estimates[name]

    def _summary(self) -> Frame:
        shown = {"observed", "fleiss", "cohen", "alpha_nominal", f"alpha_{self._scale}"}
        if breakdowns.has_grades(self.votes):
            shown |= {"alpha_ordinal", "alpha_interval"}
        if breakdowns.has_weighted_kappa(self.votes):
            shown |= {"cohen_linear", "cohen_quadratic"}
        names = [name for name in self._estimators if name in shown]
        rows = [(name, self[name], *self.interval(name)) for name in names]
        return from_records(rows, {"coefficient": str, "value": float, **breakdowns.INTERVAL})


@checks_keywords()
def agreement(votes: Votes, scale: Scale = "nominal", *, level: float = 0.05) -> Agreement:
    """Measure how far raters agree. Only items with two or more votes count.

    Parameters
    ----------
    votes : Votes
        From `read_votes` or `from_counts`.
    scale : {"nominal", "ordinal", "interval"}, default "nominal"
        How Krippendorff's alpha measures the distance between two labels: as equal or not, by
        their ranks, or by their values. The last two need ordered labels.
    level : float, default 0.05
        The significance level. Intervals have confidence `1 - level`.

    Returns
    -------
    Agreement
        The coefficients with their intervals, and the raters, classes and items that differ most.

    References
    ----------
    Cohen (1960). A coefficient of agreement for nominal scales. Educational and Psychological
    Measurement 20(1).

    Cohen (1968). Weighted kappa: nominal scale agreement with provision for scaled disagreement or
    partial credit. Psychological Bulletin 70(4).

    Fleiss (1971). Measuring nominal scale agreement among many raters. Psychological Bulletin
    76(5).

    Krippendorff (2004). Content Analysis: An Introduction to Its Methodology, 2nd edition.

    Bloch and Kraemer (1989). 2 x 2 kappa coefficients: measures of agreement or association.
    Biometrics 45(1).

    Gwet (2008). Computing inter-rater reliability and its variance in the presence of high
    agreement. British Journal of Mathematical and Statistical Psychology 61(1).

    Examples
    --------
    >>> from ireval import raters
    >>> votes = raters.read_votes("docs/sample/votes.csv", "raters", item="clip", skip=["model"])
    >>> result = raters.agreement(votes)
    >>> round(result["alpha"], 4), round(result["fleiss"], 4)
    (0.6054, 0.6127)
    """
    check_choice("scale", scale, choices(Scale))
    LEVEL.require("level", level)
    if not (check_votes(votes).totals > 1).any():
        raise InputError("agreement needs an item with two or more votes")
    result = Agreement(votes, scale, level)
    if np.isnan(result["alpha"]):
        message = (
            "all the votes that can be paired are for one class, so alpha and kappa are undefined"
        )
        result.notes.append(message)
        note(message)
    return result


def _estimators(votes: Votes) -> dict[str, Callable[[], Coefficient]]:
    """A function for each coefficient, so that only those that are asked for are computed."""
    estimators: dict[str, Callable[[], Coefficient]] = {
        "observed": partial(chance.observed, votes),
        "fleiss": partial(chance.fleiss, votes),
    }
    for scale in choices(Scale):
        estimators[f"alpha_{scale}"] = partial(chance.alpha, votes, scale)
    if len(votes._ballots) == 2:
        estimators["cohen"] = partial(_cohen, votes)
        for weighting, power in breakdowns.KAPPA_POWERS.items():
            estimators[f"cohen_{weighting}"] = partial(_cohen, votes, power)
    return estimators


def _cohen(votes: Votes, power: int | None = None) -> Coefficient:
    """Cohen's kappa between the only two raters, weighted if there is a `power`."""
    first, second, clusters = breakdowns.shared_labels(votes, *votes._ballots.values())
    if power is None:
        return chance.cohen(first, second, clusters)
    return chance.cohen(first, second, clusters, votes._values("weighted kappa"), power)
