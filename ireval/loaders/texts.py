"""The text of queries and documents, for showing beside their ids."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ireval.errors import examples, note
from ireval.loaders.datasets import Dataset, is_dataset
from ireval.sources.cells import as_ids, is_pandas
from ireval.sources.delimited import Delimited
from ireval.sources.files import File, is_file, open_file
from ireval.sources.json_files import json_kind, read_document
from ireval.sources.opening import find_header, first_row_table, open_source
from ireval.sources.table import Part, Table, plain
from ireval.util import arrow
from ireval.util import compute as pc
from ireval.util.threads import in_threads

IDS = {
    "query": ["queryid", "qid", "topicid", "id", "topic"],
    "document": ["docno", "docid", "documentid", "corpusid", "pid", "id"],
}
TEXTS = ["title", "text", "contents", "content", "body", "passage", "query", "question"]


def read_texts(source: Any, what: str, wanted: Collection[str]) -> dict[str, str]:
    """The text of each wanted id that has one. A collection is read in parts, never held whole."""
    if source is None or not wanted:
        return {}
    if what == "query" and is_dataset(source):
        source = Dataset(source).query_texts()
    elif is_file(source) and json_kind(source := open_file(source)) == "object":
        source = read_document(source)
    if isinstance(source, Mapping) or is_pandas(source, "Series"):
        wanted = set(wanted)
        texts = {str(key): _joined(text) for key, text in source.items() if str(key) in wanted}
    else:
        texts = _from_table(
            open_source(source, f"the {what} text", lambda file: _open_text(file, what)),
            what,
            wanted,
        )
    if not texts:
        note(f"the {what} text has none of the ids shown, such as {examples(wanted)}")
    return {key: " ".join(text.split()) for key, text in texts.items()}


def _joined(text: Any) -> str:
    """BEIR gives a document as a title and a text."""
    return (
        " ".join(str(text[key]) for key in TEXTS if text.get(key))
        if isinstance(text, Mapping)
        else str(text)
    )


def _open_text(file: File, what: str) -> Table:
    def is_header(cells: list[str]) -> bool:
        names = set(map(plain, cells))
        return bool(names & set(IDS[what]) and names & set(TEXTS))

    table = find_header(file, is_header, comments=False)
    if isinstance(table, Delimited):
        return table
    if "\t" not in (first := file.head[0]).text:
        return first_row_table(file)
    # As in MS MARCO: no header, and a quote is a part of the text.
    names = [""] * (first.text.count("\t") + 1)
    return Delimited(
        file, "\t", names, first.number, comments=False, quoting=first.text.startswith('"')
    )


def _from_table(table: Table, what: str, wanted: Collection[str]) -> dict[str, str]:
    spelled = list(map(plain, table.names))
    ids = [spelled.index(name) for name in IDS[what] if name in spelled][:1]
    texts = [spelled.index(name) for name in TEXTS if name in spelled][:2]
    if not any(table.names):
        ids, texts = [0], list(range(1, len(spelled)))
    if not ids or not texts:
        raise table.origin.error(
            f"the {what} text needs a column id and a column text, or lines of an id, a tab and "
            f"the text. The columns are {examples(table.names, 20)}."
        )
    chosen = arrow.from_strings(list(wanted))

    def pick(job: Callable[[], Part]) -> list[tuple[str, str]]:
        own, *cells = job().columns.values()
        own = as_ids(own, f"{what} id", table.origin)
        keep = pc.is_in(own, value_set=chosen)
        rows = zip(*(column.filter(keep).to_pylist() for column in [own, *cells]), strict=True)
        return [(key, " ".join(str(each) for each in text if each)) for key, *text in rows]

    jobs = table.parts({str(place): position for place, position in enumerate(ids + texts)})
    return dict(pair for pairs in in_threads(pick, jobs) for pair in pairs)
