"""A comparison that was written down before its results were seen."""

from __future__ import annotations

import os
import re
import tomllib
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from ireval.comparison.comparing import compare
from ireval.comparison.result import Comparison
from ireval.errors import quote, suggest
from ireval.loaders.datasets import is_dataset
from ireval.loaders.names import split_name
from ireval.measures import parse_measures
from ireval.sources.files import File

TEXT, NUMBER, PATHS = (str,), (int, float), (str, list, dict)
KEYS: dict[str, tuple[type, ...]] = {
    "qrels": PATHS,
    "runs": PATHS,
    "groups": (str, dict),
    "queries": (str, list),
    "measures": (list, str),
    "ignore_self": (bool,),
    **dict.fromkeys(
        ["primary", "baseline", "test", "correction", "order", "ties", "duplicates"], TEXT
    ),
    **dict.fromkeys(["level", "detect", "power", "fail_if_worse", "rel"], NUMBER),
    **dict.fromkeys(["samples", "seed", "depth"], (int,)),
    **dict.fromkeys(["qrels_columns", "run_columns"], (str, dict)),
}
KINDS = {str: "text", int: "a whole number", list: "a list", bool: "true or false"}


def run_plan(
    path: str | os.PathLike[str],
    *,
    fail_if_worse: float | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Run the comparison in a TOML file. Its keys are `compare`'s arguments, and `primary`."""
    file = File(path)
    plan = _read(file)
    if (
        fail_if_worse is not None
        and plan.setdefault("fail_if_worse", fail_if_worse) != fail_if_worse
    ):
        raise file.origin.error("the plan already sets fail_if_worse")
    folder = os.path.dirname(path)
    for key in "qrels", "runs":
        plan[key] = _resolved(plan[key], folder, file, key)
    if isinstance(plan.get("groups"), str):
        plan["groups"] = Path(folder, plan["groups"])
    if isinstance(queries := plan.get("queries"), str):
        is_path = Path(folder, queries).exists() or ("," not in queries and "." in queries)
        plan["queries"] = Path(folder, queries) if is_path else queries.replace(",", " ").split()
    measures = parse_measures(plan.pop("measures"))
    if "primary" in plan:
        primary = parse_measures(written := plan.pop("primary"))
        if len(primary) != 1 or not any(map(primary[0].same_as, measures)):
            raise file.origin.error(
                f"the primary measure {quote(written)} is not one of the measures"
            )
        measures = primary + measures
    comparison = compare(measures=measures, executor=executor, scheduler=scheduler, **plan)
    comparison.settings["plan"] = file.origin.name
    comparison.settings["sha256"] = {
        file.origin.name: file.sha256(),
        **comparison.settings["sha256"],
    }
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
            kind = "a number" if KEYS[key] is NUMBER else KINDS[KEYS[key][0]]
            raise file.origin.error(f"{key} must be {kind}, not {quote(value)}")
        # In TOML, a key that follows a [table] belongs to it.
        if key in ("qrels", "runs") and isinstance(value, dict):
            paths = {name for name, own in value.items() if re.search(r"[./:]", str(own))} & {
                "baseline",
                "test",
            }
            for stray in value.keys() & KEYS.keys() - paths:
                raise file.origin.error(
                    f"{stray} stands under [{key}]. Move it above the first table."
                )
    for key in "qrels", "runs", "measures":
        if key not in plan:
            raise file.origin.error(f"the plan has no {key}")
    return plan


def _resolved(value: Any, folder: str, file: File, key: str) -> Any:
    """The paths in a value, made relative to the plan's folder."""
    if isinstance(value, dict):
        return {name: _resolved(each, folder, file, key) for name, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, folder, file, key) for each in value]
    if not isinstance(value, str):
        raise file.origin.error(f"{key} must hold paths, not {quote(value)}")
    name, path = split_name(value)
    path = path if is_dataset(path) else Path(folder, os.path.expanduser(path))
    return f"{name}={path}" if name else path
