"""A comparison that was written down before its results were seen."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ireval.comparison.comparing import compare
from ireval.comparison.result import Comparison
from ireval.errors import InputError, quote, suggest
from ireval.loaders.datasets import is_dataset
from ireval.loaders.names import split_name
from ireval.options import Several, checks_keywords
from ireval.options.analysis import ComparisonOptions
from ireval.plans.outputs import check_output, write_outputs
from ireval.sources.files import File
from ireval.study.scoring import parse_for_sets
from ireval.typing import FilePath, Gate, Limits, Margins


def _toml_types(kind: Any) -> tuple[type, ...]:
    """The types of TOML value that fit an option's annotation."""
    origin = get_origin(kind) or kind
    if origin is Literal:
        return (str,)
    if origin in (Union, UnionType):
        return tuple(dict.fromkeys(own for each in get_args(kind) for own in _toml_types(each)))
    return TOML_TYPES.get(origin, ())


TOML_TYPES: dict[Any, tuple[type, ...]] = {
    str: (str,),
    int: (int,),
    float: (float, int),
    bool: (bool,),
    Sequence: (list,),
    Iterable: (list,),
    Mapping: (dict,),
}
KEYS: dict[str, tuple[type, ...]] = {
    "qrels": (str, list, dict),
    "runs": (str, list, dict),
    "measures": (list, str),
    "primary": (str,),
    "outputs": (list,),
    **{name: _toml_types(own.kind) for name, own in ComparisonOptions.declared.items()},
}
SOURCES = ("qrels", "runs", "model_qrels")
KINDS = {
    float: "a number",
    str: "text",
    int: "a whole number",
    list: "a list",
    dict: "a table",
    bool: "true or false",
}


@checks_keywords()
def run_plan(
    path: FilePath,
    *,
    fail_if_worse: Margins | None = None,
    gate: Gate | None = None,
    fail_below: Limits | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Run a comparison that is written down in a TOML file.

    Parameters
    ----------
    path : path
        The plan. Its keys are the arguments of `compare`, and `primary`, which moves one measure
        to the front. Its paths are relative to its folder. Each of its `[[outputs]]` is written:
        a table (`output`), a figure (`plot`) or a `report`.
    fail_if_worse, gate, fail_below : optional
        The gate, as in `compare`, unless the plan sets it.
    executor : concurrent.futures.Executor, optional
        Where the runs are read and scored. By default on threads.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do that.

    Returns
    -------
    Comparison
        Its `settings` hold the SHA-256 of the plan too.

    Examples
    --------
    >>> import ireval
    >>> ireval.run_plan("docs/plan.toml").settings["query_sets"]
    ['news', 'forum']
    """
    file = File(path)
    plan = _read(file)
    given = {"fail_if_worse": fail_if_worse, "gate": gate, "fail_below": fail_below}
    for key, own in given.items():
        if own is not None and plan.setdefault(key, own) != own:
            raise file.origin.error(f"the plan already sets {key}")
    folder = os.path.dirname(path)
    for key in SOURCES:
        if key in plan:
            plan[key] = _resolved(plan[key], folder, file, key)
    for key in (name for name, own in ComparisonOptions.declared.items() if own.is_path):
        if isinstance(value := plan.get(key), str):
            plan[key] = Path(folder, value)
        elif isinstance(value, list):
            plan[key] = [Path(folder, own) if isinstance(own, str) else own for own in value]
    if isinstance(queries := plan.get("queries"), str):
        is_path = Path(folder, queries).exists() or ("," not in queries and "." in queries)
        plan["queries"] = Path(folder, queries) if is_path else queries.replace(",", " ").split()
    elif queries and all("." in str(own) and Path(folder, str(own)).is_file() for own in queries):
        plan["queries"] = Several(Path(folder, own) for own in queries)
    measures, outputs = plan.pop("measures"), plan.pop("outputs", [])
    if "primary" in plan:
        primary = parse_for_sets(written := plan.pop("primary"))
        if len(primary) != 1 or not any(
            name in (None, primary[0][0]) and measure.same_as(primary[0][1])
            for name, measure in parse_for_sets(measures)
        ):
            raise file.origin.error(
                f"the primary measure {quote(written)} is not one of the measures"
            )
        measures = [written, measures] if isinstance(measures, str) else [written, *measures]
    comparison = compare(measures=measures, executor=executor, scheduler=scheduler, **plan)
    comparison.settings["plan"] = file.origin.name
    comparison.settings["sha256"] = {
        file.origin.name: file.sha256,
        **comparison.settings["sha256"],
    }
    write_outputs(comparison, outputs, folder)
    return comparison


def _read(file: File) -> dict[str, Any]:
    try:
        plan = tomllib.loads("".join(block.data.decode() for block in file.blocks()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise file.origin.error(f"this is not valid TOML: {error}") from None
    for key, value in plan.items():
        if key not in KEYS:
            raise file.origin.error(
                f"unknown key {quote(key)}.{suggest(key, KEYS)} The keys are {', '.join(KEYS)}."
            )
        if type(value) not in KEYS[key]:
            raise file.origin.error(f"{key} must be {KINDS[KEYS[key][0]]}, not {quote(value)}")
        if key in SOURCES and isinstance(value, dict):
            _refuse_stray_keys(value, key, file)
    try:
        for entry in plan.get("outputs", []):
            check_output(entry)
    except InputError as error:
        raise file.origin.error(str(error)) from None
    for key in "qrels", "runs", "measures":
        if key not in plan:
            raise file.origin.error(f"the plan has no {key}")
    return plan


def _refuse_stray_keys(table: dict[str, Any], heading: str, file: File) -> None:
    """In TOML, a key that follows a [table] belongs to it, though it may be meant for the plan."""
    for name, value in table.items():
        is_path = re.search(r"[./:]", str(value))
        if name in KEYS and not (is_path and name in ("baseline", "test")):
            raise file.origin.error(
                f"{name} stands under [{heading}]. Move it above the first table."
            )


def _resolved(value: Any, folder: str, file: File, key: str) -> Any:
    """The paths in a value, made relative to the plan's folder."""
    if isinstance(value, dict):
        return {name: _resolved(each, folder, file, key) for name, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, folder, file, key) for each in value]
    if not isinstance(value, str):
        raise file.origin.error(f"{key} must hold paths, not {quote(value)}")
    name, path = split_name(value, folder)
    path = path if is_dataset(path) else Path(folder, os.path.expanduser(path))
    return f"{name}={path}" if name else path
