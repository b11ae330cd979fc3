"""A misspelt keyword, answered with the name of the function and the nearest option."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from ireval.errors import suggest

P = ParamSpec("P")
R = TypeVar("R")


def checks_keywords(*options: type) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Decorate a public function. `options` are the `TypedDict`s that its `**options` take."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @cache
        def known() -> list[str]:
            parameters = inspect.signature(function).parameters.values()
            own = [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
            return own + [name for each in options for name in each.__annotations__]

        @wraps(function)
        def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
            for keyword in keywords:
                if keyword not in known():
                    name = function.__qualname__.removesuffix(".__init__")
                    raise TypeError(
                        f"{name}() got an unexpected keyword argument {keyword!r}."
                        + suggest(keyword, known())
                    )
            return function(*arguments, **keywords)

        return checked

    return decorate
