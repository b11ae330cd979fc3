"""The types of ireval's inputs, and the values that its options take.

Use them to annotate your own code. This module imports nothing heavy, so `--help` can read it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any, Literal, Protocol, TypeAlias, get_args

Format: TypeAlias = Literal["table", "tsv", "csv", "json", "markdown", "latex"]
"""How a result is printed or saved."""

FileFormat: TypeAlias = Literal["trec", "csv", "tsv", "json", "jsonl", "parquet"]
"""How qrels or a run are written."""

Match: TypeAlias = Literal["ids", "spans", "text", "answers"]
"""How what was retrieved is matched with the qrels."""

Order: TypeAlias = Literal["score", "rank", "ascending"]
"""What ranks a query's documents: falling score, the rank column, or rising score."""

Orders: TypeAlias = Order | Mapping[str, Order]
"""One order for all runs, or one for each run that is named, with `*` for the others."""

Ties: TypeAlias = Literal["id", "best", "worst"]
"""What orders documents with equal scores: falling id, falling grade, or rising grade."""

Duplicates: TypeAlias = Literal["error", "best"]
"""What happens to a document that a query has twice."""

HashLines: TypeAlias = Literal["comment", "data"]
"""What a line is that starts with `#` and has the shape of data."""

Tunable: TypeAlias = Literal["weights", "k"]
"""What the grid of a fusion varies."""

Test: TypeAlias = Literal[
    "t", "randomisation", "randomization", "bootstrap", "wilcoxon", "sign", "tukey"
]
"""A paired significance test."""

Show: TypeAlias = Literal["summary", "gains", "tests", "all"]
Sort: TypeAlias = Literal["given", "score"]
TableRows: TypeAlias = Literal["systems", "sets"]
Correction: TypeAlias = Literal["holm", "bonferroni", "bh", "none"]
"""A correction for several tests. `bh` is Benjamini and Hochberg's."""

AucInterval: TypeAlias = Literal["newcombe", "delong"]
"""How the interval of an AUC is found."""
Gate: TypeAlias = Literal["drop", "significant", "unproven"]
"""Which loss past the margin fails a gate: a seen one, a significant one, or a possible one."""

Direction: TypeAlias = Literal["higher", "lower"]
Better: TypeAlias = Direction | Mapping[str, Direction]
"""Which values of a measure are better, by its name, or for all that ireval does not know."""

Limits: TypeAlias = Mapping[str, float]
"""The worst value that each measure may have, as in `{"nDCG@10": 0.7}`."""

Margins: TypeAlias = float | Mapping[str, float]
"""How much worse the first measure may be, or each measure. The key `*` stands for the first."""

VoteLayout: TypeAlias = Literal["long", "raters", "counts"]
"""A row for each vote, a column for each rater, or a count for each class."""

Scale: TypeAlias = Literal["nominal", "ordinal", "interval"]
"""How far apart two labels are, for Krippendorff's alpha."""

TruthMethod: TypeAlias = Literal["majority", "dawid-skene"]
MajorityTies: TypeAlias = Literal["drop", "lowest", "highest", "random", "error"]
"""What happens to an item whose commonest labels have equally many votes."""

MedianTies: TypeAlias = Literal["mean", "lowest", "highest"]
"""What the median makes of two middle votes."""

Merge: TypeAlias = Literal["majority", "mean", "median", "first", "dawid-skene"]
"""How several judges' grades become one."""

Norm: TypeAlias = Literal["minmax", "max", "sum", "zscore", "rank", "none"]
"""How a run's scores for a query are normalised before they are fused."""

Missing: TypeAlias = Literal["zero", "lowest"]
"""The normalised score of a document that one of the fused runs lacks."""

RunWeights: TypeAlias = Sequence[float] | Mapping[str, float]
"""The weight of each fused run, in order or by name."""

Aggregate: TypeAlias = Literal["mean", "sum", "geometric"]
"""How a measure's values for the queries become one number."""

TrecEvalVersion: TypeAlias = Literal[9, 10]
"""The trec_eval whose output is reproduced: 9.0.8 or 10.0."""

CurveKind: TypeAlias = Literal["cutoffs", "precision-recall", "characters"]
"""A plot of scored runs."""

PlotKind: TypeAlias = Literal["intervals", "differences", CurveKind]
"""A plot of a comparison."""


class SupportsArrow(Protocol):
    """A pyarrow table, a polars frame, a DuckDB result or anything else that streams Arrow."""

    def __arrow_c_stream__(self, *args: Any, **kwargs: Any) -> object: ...


class SupportsCollect(Protocol):
    """A lazy polars frame."""

    def collect_schema(self) -> object: ...


class SupportsToDict(Protocol):
    """A `Qrels` or a `Run`, ranx's objects of those names, or a pandas frame or Series."""

    def to_dict(self, *args: Any, **kwargs: Any) -> object: ...


class SupportsArray(Protocol):
    """A NumPy array, a Series, a CPU tensor or anything else that NumPy converts."""

    def __array__(self) -> object: ...


class SupportsSparse(Protocol):
    """A matrix from `scipy.sparse`."""

    def tocsr(self) -> object: ...


class Dataset(Protocol):
    """A dataset from ir_datasets."""

    def has_qrels(self) -> bool: ...


class ForeignMeasure(Protocol):
    """A measure from ir_measures."""

    NAME: str


FilePath: TypeAlias = str | os.PathLike[str]
"""The name of a file."""

FileSource: TypeAlias = FilePath | IO[str] | IO[bytes]
"""A path, `-` for standard input, or an open file."""

TableSource: TypeAlias = (
    FileSource | SupportsArrow | SupportsCollect | SupportsToDict | Iterable[object]
)
"""A file, a frame, a mapping of columns, or records: tuples, dataclasses or dicts."""

RunSource: TypeAlias = TableSource | Mapping[Any, Iterable[object]]
"""A `Run`, a table, or a mapping from each query to its documents."""

QrelsSource: TypeAlias = RunSource | Dataset
"""`Qrels`, a table, a mapping from each query to its documents, `irds:ID` or a dataset."""

RunSources: TypeAlias = RunSource | Iterable[RunSource] | Mapping[str, RunSource]
"""One run, a list of them, a pattern with `*`, `{system}` or `{set}`, or runs by name."""

QrelsSources: TypeAlias = QrelsSource | Iterable[QrelsSource] | Mapping[str, QrelsSource]
"""One qrels, a list of them, a pattern with `*` or `{set}`, or qrels by name."""

TextSource: TypeAlias = TableSource | Mapping[Any, object] | Dataset
"""The text of queries or documents: a table of id and text, or a mapping."""

GroupSource: TypeAlias = TableSource | Mapping[Any, object]
"""A table of query and set, `{query: set}` or `{set: queries}`."""

SystemsSource: TypeAlias = TableSource | Mapping[str, Mapping[str, object]]
"""A table with a column `system`, or `{system: {column: value}}`."""

Pairs: TypeAlias = Mapping[Any, Iterable[object]] | SupportsSparse | SupportsToDict
"""(query, document) pairs in memory: `{query: documents}`, a sparse matrix, a `Run` or `Qrels`."""

PairSource: TypeAlias = TableSource | Pairs
"""`Pairs`, or a table of query and document."""

ParentMap: TypeAlias = Mapping[Any, object] | Callable[[str], object]
"""`{passage: document}`, or a function from a passage's id to its document's."""

ParentSource: TypeAlias = TableSource | ParentMap
"""A `ParentMap`, or a table of passage and document."""

ScoreSources: TypeAlias = TableSource | Mapping[Any, object]
"""Per-query values: a result, a table or a mapping, a list of those, or those by system."""

MeasureName: TypeAlias = str | Callable[..., object] | ForeignMeasure
"""A name such as `nDCG@10`, a function decorated with `measure`, or ir_measures' object."""

Measures: TypeAlias = MeasureName | Iterable[MeasureName]
"""One measure or several."""

Levels: TypeAlias = float | Mapping[str, float]
"""The lowest relevant grade, or that of each query set. The key `*` stands for the other sets."""

Columns: TypeAlias = str | Sequence[str] | Mapping[str, str]
"""The role of each column in order, or a mapping from roles to the names in a header."""

Grades: TypeAlias = str | Mapping[Any, float]
"""The grade that each word or number in the qrels stands for, as in `Exact=2,Partial=1`."""

IdSequence: TypeAlias = Iterable[str | int] | SupportsArray
"""Ids in order, as text or integers."""

Queries: TypeAlias = FileSource | int | IdSequence
"""Query ids: a collection, a file with one on each line, or `a,b,c`."""

Label: TypeAlias = str | int | float | bool
"""The name of a class."""

Labels: TypeAlias = Iterable[object] | SupportsArray | SupportsSparse
"""For each item a label, a set of labels, or a row of 0 and 1."""

Numbers: TypeAlias = Iterable[object] | SupportsArray
"""For each item a number, or a row of numbers."""


def choices(kind: object) -> tuple[Any, ...]:
    """The values that a `Literal` allows, or a union of `Literal`s and None."""
    if kind is type(None):
        return (None,)
    if not (members := get_args(kind)):
        return (kind,)
    return tuple(value for member in members for value in choices(member))
