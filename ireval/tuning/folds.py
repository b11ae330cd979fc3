"""Dividing the queries into folds."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ireval.errors import InputError, count, examples
from ireval.evaluation.weighting import read_clusters, read_folds
from ireval.stats.resampling import generator
from ireval.tuning.options import ChoiceOptions
from ireval.util.arrays import Ints


@dataclass(frozen=True)
class Folds:
    """Each query's fold, as a place in `names`, and its cluster."""

    of_query: Ints
    names: list[str]
    clusters: Ints | None
    settings: dict[str, Any]

    def __str__(self) -> str:
        if self.settings["seed"] is None:
            return f"{len(self.names)} given folds"
        return f"{len(self.names)} folds, seed {self.settings['seed']}"


def make_folds(queries: list[str], options: ChoiceOptions) -> Folds:
    settings: dict[str, Any] = {"clusters": None, "level": options.level}
    clusters = None
    if options.clusters is not None:
        table = read_clusters(options.clusters, queries)
        clusters, settings["clusters"] = table.of(queries), table.name

    if isinstance(options.folds, Integral):
        number = int(options.folds)
        of_query = _dealt(queries, clusters, number, options.seed)
        names = [str(fold + 1) for fold in range(number)]
        return Folds(of_query, names, clusters, settings | {"folds": number, "seed": options.seed})

    given = read_folds(options.folds, queries)
    labels, of_query = np.unique(given.of(queries), return_inverse=True)
    if len(labels) < 2:
        raise InputError("all the queries are in one fold. Cross-validation needs two or more.")
    if clusters is not None:
        _check_whole(queries, clusters, of_query)
    return Folds(
        of_query, labels.tolist(), clusters, settings | {"folds": given.name, "seed": None}
    )


def _dealt(queries: list[str], clusters: Ints | None, folds: int, seed: int) -> Ints:
    """Shuffle the clusters, or else the queries, and deal them to the folds in turn."""
    # They are numbered by query id, so that the order of the input changes nothing.
    units = list(range(len(queries))) if clusters is None else clusters.tolist()
    in_order = dict.fromkeys(unit for _, unit in sorted(zip(queries, units, strict=True)))
    if len(in_order) < folds:
        found = count(len(in_order), "query" if clusters is None else "cluster")
        raise InputError(f"{found} cannot fill {folds} folds")
    fold_of = dict(zip(in_order, generator(seed).permutation(len(in_order)) % folds, strict=True))
    return np.array([fold_of[unit] for unit in units])


def _check_whole(queries: list[str], clusters: Ints, of_query: Ints) -> None:
    fold_of: dict[int, int] = {}
    apart = [
        query
        for query, cluster, fold in zip(queries, clusters, of_query, strict=True)
        if fold_of.setdefault(cluster, fold) != fold
    ]
    if apart:
        raise InputError(
            "each cluster must lie in one fold, but these queries are apart from others of "
            f"their cluster: {examples(apart)}"
        )
