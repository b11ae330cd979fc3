"""The registry, from which names, validation, help and the reference page all come."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ireval.errors import InputError, check_choice, quote, suggest
from ireval.measures.parameters import ANY, BY_NAME, BY_TYPE, FLAG, Allowed
from ireval.ranking import Ranking
from ireval.util.arrays import Floats
from ireval.util.lazy import cached_property

F = TypeVar("F", bound=Callable[..., Any])

REQUIRED = inspect.Parameter.empty
GEOMETRIC_FLOOR = 1e-5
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
    aggregate: str = "mean"
    at: str = "cutoff"
    shows: tuple[str, ...] = ()
    lower_is_better: bool = False
    graded: bool = False
    by_subtopic: bool = False
    bounded_by_ties: bool = True
    bounded_by_filling: bool = False

    def __getstate__(self) -> dict[str, Any]:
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
        always = definition.shows + ("rel",) * self.shows_rel
        shown = {
            name: spelled(value)
            for name, value in self.arguments.items()
            if name in always or value != definition.parameters[name].default
        }
        at = shown.pop(definition.at, None)
        inside = ",".join(f"{name}={value}" for name, value in shown.items())
        return definition.name + (inside and f"({inside})") + (f"@{at}" if at else "")

    @property
    def cutoff(self) -> int | None:
        return self.arguments.get("cutoff")

    @property
    def rel(self) -> float | None:
        """The lowest relevant grade, if this measure is binary."""
        return self.arguments.get("rel")

    @property
    def sign(self) -> int:
        """What to multiply a value by so that higher is better."""
        return -1 if self.definition.lower_is_better else 1

    @property
    def is_bounded_by_ties(self) -> bool:
        return self.definition.bounded_by_ties and not self.arguments.get("gains")

    def same_as(self, other: Measure) -> bool:
        return self.definition.name == other.definition.name and self.arguments == other.arguments

    def with_rel(self, rel: float | None) -> Measure:
        """Under a general `rel`, which a measure's own overrules. Either shows in the name."""
        if rel is None or "rel" not in self.definition.parameters:
            return self
        return replace(self, given={"rel": rel, **self.given}, shows_rel=rel != 1)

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

    def aggregate(self, values: Floats) -> float:
        how = self.definition.aggregate
        terms = np.log(np.maximum(values, GEOMETRIC_FLOOR)) if how == "geometric" else values
        # Added in order, as trec_eval does, so that a mean such as 0.15625 rounds the same way.
        total = float(terms.cumsum()[-1])
        if how == "sum":
            return total
        return float(np.exp(total / len(values))) if how == "geometric" else total / len(values)


DEFINITIONS: dict[str, Definition] = {}
SPELLINGS: dict[str, tuple[str, Mapping[str, Any]]] = {}


def spelling_key(name: str) -> str:
    return name.lower().replace("-", "_").replace("α", "alpha")


def measure(
    name: str,
    *,
    aliases: Iterable[str] | Mapping[str, Mapping[str, Any]] = (),
    aggregate: str = "mean",
    at: str = "cutoff",
    shows: Iterable[str] = (),
    lower_is_better: bool = False,
    graded: bool = False,
    by_subtopic: bool = False,
    bounded_by_ties: bool = True,
    bounded_by_filling: bool = False,
) -> Callable[[F], F]:
    """Register a function from a `Ranking` to a number for each query.

    Its keyword parameters become the measure's, and its docstring the description.

    - `aliases`: other names, optionally mapped to the arguments that they imply.
    - `aggregate`: `mean`, `sum` or `geometric`.
    - `at`: the parameter that follows `@`.
    - `shows`: parameters that are printed in the name even at their defaults.
    - `lower_is_better`: it is a cost, so that a rise is a loss.
    - `graded`: it needs a grade above 0, though it has no `rel`.
    - `by_subtopic`: a document may have a grade for each subtopic.
    - `bounded_by_ties`: ordering ties by grade gives its best and worst value.
    - `bounded_by_filling`: giving unjudged documents the top grade gives its best value.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name):
        raise InputError('a measure needs a name of letters, digits and _, as in @measure("Mine")')
    check_choice("aggregate", aggregate, ("mean", "sum", "geometric"))
    others = dict(aliases) if isinstance(aliases, Mapping) else {alias: {} for alias in aliases}

    def register(function: F) -> F:
        spellings = {
            spelling_key(key): (name, implied) for key, implied in {name: {}, **others}.items()
        }
        for key in spellings.keys() & SPELLINGS.keys():
            # Running a notebook's cell again replaces the user's own measure.
            if (owner := DEFINITIONS[SPELLINGS[key][0]]).is_built_in or owner.name != name:
                raise InputError(f"the name {quote(key)} is taken by the measure {owner.name}")
        DEFINITIONS[name] = Definition(
            name,
            function,
            others,
            aggregate,
            at,
            tuple(shows),
            lower_is_better,
            graded,
            by_subtopic,
            bounded_by_ties,
            bounded_by_filling,
        )
        SPELLINGS.update(spellings)
        return function

    return register


def _allowed(parameter: inspect.Parameter) -> Allowed:
    kind = parameter.annotation
    for rule in getattr(kind, "__metadata__", ()):
        if isinstance(rule, Allowed):
            return rule
    by_type = BY_TYPE.get(getattr(kind, "__name__", str(kind)), ANY)
    return BY_NAME.get(parameter.name, by_type)


def spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelled(k)}:{spelled(v)}" for k, v in sorted(value.items())) + "}"
    return repr(value).removesuffix(".0")
