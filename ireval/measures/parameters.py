"""The kinds of parameter that measures take, each with the values that it allows."""

import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple


class Allowed(NamedTuple):
    """A test of a value, and the words that finish "it must be ..."."""

    description: str
    test: Callable[[Any], bool]


def is_number(value: object) -> bool:
    return type(value) in (int, float) and math.isfinite(value)  # type: ignore[arg-type]


def _between(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: is_number(value) and low <= value <= high


MAX_CUTOFF = 10**15

CUTOFF = Allowed("a whole number from 1 to 10^15", lambda v: type(v) is int and 0 < v <= MAX_CUTOFF)
POSITIVE = Allowed("a number above 0", lambda v: is_number(v) and v > 0)
GRADE = Allowed("a grade of 0 or more", _between(0, math.inf))
NUMBER = Allowed("a number", is_number)
FLAG = Allowed("True or False", lambda v: type(v) is bool)
WORD = Allowed("a word", lambda v: type(v) is str)
WHOLE = Allowed("a whole number", lambda v: type(v) is int)
ANY = Allowed("any value", lambda v: True)

# These hold in every measure, a user's too. Any other parameter is checked by its annotation.
BY_NAME = {"cutoff": CUTOFF, "rel": GRADE}
BY_TYPE = {"bool": FLAG, "int": WHOLE, "float": NUMBER, "str": WORD}

Positive = Annotated[float, POSITIVE]
Depth = Annotated[int, CUTOFF]
Budget = Annotated[int | None, CUTOFF]
# For a measure that holds a weight for every rank in memory.
ShortDepth = Annotated[
    int, Allowed("a whole number from 1 to 10^6", lambda v: type(v) is int and 0 < v <= 10**6)
]
Share = Annotated[float, Allowed("a number from 0 to 1", _between(0, 1))]
Persistence = Annotated[
    float, Allowed("a number between 0 and 1", lambda v: is_number(v) and 0 < v < 1)
]
Target = Annotated[float, Allowed("a number from 0.5 to 10^6", _between(0.5, 1e6))]
Multiple = Annotated[float, Allowed("a number from 0 to 10^6", _between(0, 1e6))]
Discount = Annotated[str, Allowed("'log2' or 'exp-log2'", lambda v: v in ("log2", "exp-log2"))]
LogDiscount = Annotated[str, Allowed("'log2'", lambda v: v == "log2")]
Gains = Annotated[
    dict[float, float] | None,
    Allowed(
        "a mapping from grades to gains, such as {1:1,2:3}",
        lambda v: type(v) is dict and all(map(is_number, [*v, *v.values()])),
    ),
]
