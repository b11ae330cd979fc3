"""The registry, from which names, validation, help and the reference page all come."""

from __future__ import annotations

import inspect
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ireval.errors import InputError, check_choice, quote, suggest
from ireval.measures.parameters import ANY, BY_NAME, BY_TYPE, FLAG, Allowed
from ireval.options import checks_keywords
from ireval.ranking import Ranking
from ireval.typing import Aggregate, Match, choices
from ireval.util import cached_property
from ireval.util.arrays import Floats

F = TypeVar("F", bound=Callable[..., Any])

REQUIRED = inspect.Parameter.empty
GEOMETRIC_FLOOR = 1e-5
EVERY_MATCH: tuple[Match, ...] = ("ids", "spans", "text", "answers")
EXAMPLES = {"cutoff": 10, "p": 0.8, "recall": 0.5}


class Parameter(NamedTuple):
    default: Any
    allowed: Allowed


@dataclass(frozen=True, eq=False)
class Definition:
    """A registered function. `measure` describes the fields."""

    name: str
    function: Callable[..., Any]
    aliases: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    aggregate: Aggregate = "mean"
    at: str = "cutoff"
    shows: tuple[str, ...] = ()
    lower_is_better: bool | None = False  # None if nobody has said which is better
    graded: bool = False
    by_subtopic: bool = False
    bounded_by_ties: bool = True
    bounded_by_filling: bool = False
    bounds: tuple[float, float] = (0, 1)
    source: str = ""
    matches: tuple[str, ...] = ("ids",)

    def __getstate__(self) -> dict[str, Any]:
        # The parameters hold lambdas, which cannot be pickled. They are derived again.
        return {name: value for name, value in vars(self).items() if name != "parameters"}

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        _, *declared = inspect.signature(self.function).parameters.values()
        own = {each.name: Parameter(each.default, _allowed(each)) for each in declared}
        return own | {"judged_only": Parameter(False, FLAG)}

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("ireval.")

    @property
    def example(self) -> str:
        """A valid name, with a usual value for each parameter that needs one."""
        needed = [name for name, each in self.parameters.items() if each.default is REQUIRED]
        return Measure(self, {name: EXAMPLES.get(name, 1) for name in needed}).name

    def bind(self, arguments: Mapping[str, Any], written: str) -> Measure:
        """Check the arguments and make a measure. Errors quote the name as `written`."""
        names = {name.lower(): name for name in self.parameters}
        bound = {}
        for key, value in arguments.items():
            if (name := names.get(key.lower())) is None:
                raise InputError(
                    f"{quote(written)}: {self.name} has no parameter {quote(key)}. It takes "
                    f"{', '.join(self.parameters)}.{suggest(key, self.parameters)}"
                )
            if not (allowed := self.parameters[name].allowed).test(value):
                raise InputError(
                    f"{quote(written)}: {name} must be {allowed.description}, not {quote(value)}"
                )
            bound[name] = value
        for name, each in self.parameters.items():
            if each.default is REQUIRED and name not in bound:
                raise InputError(
                    f"{quote(written)}: {self.name} needs its {name}, as in {self.example}"
                )
        return Measure(self, bound)


@dataclass(frozen=True, eq=False)
class Measure:
    """A definition with the arguments that the user gave."""

    definition: Definition
    given: Mapping[str, Any]
    shows_rel: bool = False

    @cached_property
    def arguments(self) -> dict[str, Any]:
        defaults = {name: each.default for name, each in self.definition.parameters.items()}
        return defaults | dict(self.given)

    @cached_property
    def name(self) -> str:
        """The canonical spelling, which is valid input."""
        definition = self.definition
        always = (*definition.shows, "rel") if self.shows_rel else definition.shows
        shown = {
            name: spelled(value)
            for name, value in self.arguments.items()
            if name in always or value != definition.parameters[name].default
        }
        at = shown.pop(definition.at, None)
        text = definition.name
        if shown:
            text += "(" + ",".join(f"{name}={value}" for name, value in shown.items()) + ")"
        if at:
            text += f"@{at}"
        return text

    @property
    def cutoff(self) -> int | None:
        return self.arguments.get("cutoff")

    @property
    def rel(self) -> float | None:
        """The lowest relevant grade, if this measure is binary."""
        return self.arguments.get("rel")

    @property
    def sign(self) -> int:
        """What to multiply a value by so that higher is better, or 1 without a direction."""
        return -1 if self.definition.lower_is_better else 1

    @property
    def has_direction(self) -> bool:
        return self.definition.lower_is_better is not None

    def require_direction(self, purpose: str) -> None:
        if not self.has_direction:
            higher, lower = (shlex.quote(f"{self.name}={own}") for own in ("higher", "lower"))
            raise InputError(
                f"{purpose} needs to know whether a higher or a lower {self.name} is better. "
                f"Give --better {higher} or --better {lower} (better= in Python)."
            )

    @property
    def is_bounded_by_ties(self) -> bool:
        return self.definition.bounded_by_ties and not self.arguments.get("gains")

    def same_as(self, other: Measure) -> bool:
        return self.definition.name == other.definition.name and self.arguments == other.arguments

    def with_rel(self, rel: float | None) -> Measure:
        """Apply the `rel` given for all measures, unless this measure has its own."""
        if rel is None or "rel" not in self.definition.parameters:
            return self
        return replace(self, given={"rel": rel, **self.given}, shows_rel=rel != 1)

    def with_gains(self, gains: Iterable[tuple[int, int]]) -> Measure:
        """Apply a dataset's gains, if this measure takes gains and has none of its own."""
        if not gains or "gains" not in self.definition.parameters:
            return self
        return replace(self, given={"gains": dict(gains), **self.given})

    def __call__(self, ranking: Ranking) -> Floats:
        arguments = dict(self.arguments)
        if arguments.pop("judged_only"):
            ranking = ranking.judged_only()
        values = np.array(self.definition.function(ranking, **arguments), dtype=np.float64)
        if values.shape != (ranking.size,):
            raise InputError(
                f"{self.name} must give one number for each query, not shape {values.shape}"
            )
        if not np.isfinite(values).all():
            query = ranking.judgments.ids[int(np.isfinite(values).argmin())]
            raise InputError(f"{self.name} is not a finite number for query {quote(query)}")
        return values

    def aggregate(self, values: Floats, weights: Floats | None = None) -> float:
        """Combine the values of the queries into one number. A sum takes no weights."""
        how = self.definition.aggregate
        terms = np.log(np.maximum(values, GEOMETRIC_FLOOR)) if how == "geometric" else values
        if weights is not None and how != "sum":
            terms = terms * (weights / weights.mean())
        # Added in order, as trec_eval does, so that a mean such as 0.15625 rounds the same way.
        total = float(terms.cumsum()[-1])
        if how == "sum":
            return total
        return float(np.exp(total / len(values))) if how == "geometric" else total / len(values)


DEFINITIONS: dict[str, Definition] = {}
# For each `spelling_key`: the registered name, and the arguments that this spelling implies.
SPELLINGS: dict[str, tuple[str, Mapping[str, Any]]] = {}


def spelling_key(name: str) -> str:
    return name.lower().replace("-", "_").replace("α", "alpha")


@checks_keywords()
def measure(
    name: str,
    *,
    aliases: Iterable[str] | Mapping[str, Mapping[str, object]] = (),
    aggregate: Aggregate = "mean",
    at: str = "cutoff",
    shows: Iterable[str] = (),
    lower_is_better: bool = False,
    graded: bool = False,
    by_subtopic: bool = False,
    bounded_by_ties: bool = True,
    bounded_by_filling: bool = False,
    bounds: tuple[float, float] = (0, 1),
    source: str = "",
    matches: Match | Iterable[Match] = ("ids",),
) -> Callable[[F], F]:
    """Register a function as a measure, so that its name works wherever a measure's does.

    The function takes a `Ranking` and returns one number for each query. Its keyword parameters
    become the measure's, and its docstring is what `ireval measures NAME` shows.

    Parameters
    ----------
    name : str
        The measure's name, of letters, digits and underscores. Using it again replaces your
        earlier measure of that name.
    aliases : iterable of str, or mapping, optional
        Other names. A mapping also gives the arguments that each name implies.
    aggregate : {"mean", "sum", "geometric"}, default "mean"
        How the values of the queries become one number.
    at : str, default "cutoff"
        The parameter that is written after `@`.
    shows : iterable of str, optional
        Parameters that appear in the printed name even at their defaults.
    lower_is_better : bool, default False
        The measure is a cost, so a higher value is a loss.
    graded : bool, default False
        The measure has no `rel`, and it is an error if the qrels have no grade above 0.
    by_subtopic : bool, default False
        The measure accepts qrels in which a document has a grade for each subtopic.
    bounded_by_ties : bool, default True
        Ordering tied documents by grade gives the measure's best and worst value. If not,
        `ties="best"` and `ties="worst"` are refused.
    bounded_by_filling : bool, default False
        Giving the top grade to unjudged documents gives the measure's best value, which
        `explain` then reports.
    bounds : pair of float, default (0, 1)
        The range of the values, within which intervals stay. A side that a value passes is ignored.
    source : str, optional
        The paper or program that defines the measure.
    matches : str or iterable of str, default ("ids",)
        The values of `match` under which it has a meaning.

    Returns
    -------
    callable
        A decorator that registers the function and returns it unchanged.

    Examples
    --------
    >>> import ireval
    >>> @ireval.measure("LastRank", lower_is_better=True)
    ... def last_rank(ranking, *, cutoff: int, rel: float = 1):
    ...     "Rank of the last relevant document in the top ranks."
    ...     found = ranking.relevant(cutoff, rel)
    ...     return found.max(found.rank)
    >>> qrels, run = {"q1": {"ash": 2, "oak": 1}}, {"q1": ["elm", "ash", "oak"]}
    >>> result = ireval.evaluate(qrels, run, ["LastRank@10", "LastRank(rel=2)@10"])
    >>> result["LastRank@10"], result["LastRank(rel=2)@10"]
    (3.0, 2.0)
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name):
        raise InputError('a measure needs a name of letters, digits and _, as in @measure("Mine")')
    check_choice("aggregate", aggregate, choices(Aggregate))
    matches = tuple([matches] if isinstance(matches, str) else matches)
    for match in matches:
        check_choice("each of matches", match, EVERY_MATCH)
    others = dict(aliases) if isinstance(aliases, Mapping) else {alias: {} for alias in aliases}

    def register(function: F) -> F:
        spellings = {
            spelling_key(key): (name, implied) for key, implied in {name: {}, **others}.items()
        }
        for key in spellings:
            _require_free(key, name)
        DEFINITIONS[name] = Definition(
            name,
            function,
            aliases=others,
            aggregate=aggregate,
            at=at,
            shows=tuple(shows),
            lower_is_better=lower_is_better,
            graded=graded,
            by_subtopic=by_subtopic,
            bounded_by_ties=bounded_by_ties,
            bounded_by_filling=bounded_by_filling,
            bounds=bounds,
            source=source,
            matches=matches,
        )
        SPELLINGS.update(spellings)
        return function

    return register


def _require_free(key: str, name: str) -> None:
    """Refuse a spelling that belongs to a measure other than the user's own of this name."""
    if key not in SPELLINGS:
        return
    owner = DEFINITIONS[SPELLINGS[key][0]]
    # Running a notebook's cell again replaces the user's own measure.
    if owner.is_built_in or owner.name != name:
        raise InputError(f"the name {quote(key)} is taken by the measure {owner.name}")


def _allowed(parameter: inspect.Parameter) -> Allowed:
    """The values that a parameter allows, judging by its annotation and its name."""
    kind = parameter.annotation
    for rule in getattr(kind, "__metadata__", ()):
        if isinstance(rule, Allowed):
            return rule
    by_type = BY_TYPE.get(getattr(kind, "__name__", str(kind)), ANY)
    return BY_NAME.get(parameter.name, by_type)


def spelled(value: Any) -> str:
    """An argument as it is written in a measure's name."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelled(k)}:{spelled(v)}" for k, v in sorted(value.items())) + "}"
    return repr(value).removesuffix(".0")
