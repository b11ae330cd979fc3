"""The roles that columns play, their usual names, and how a user states them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ireval.errors import InputError, quote, suggest
from ireval.sources.opening import Sample
from ireval.sources.table import plain
from ireval.typing import Columns

Kind: TypeAlias = Literal["qrels", "run"]
Roles: TypeAlias = dict[str, int]
Stated: TypeAlias = list[str] | dict[str, str] | None

# Each role's names, in tiers. PyTerrier has a docno beside an internal docid, and a qid beside
# the query's text, so an earlier tier wins. Two columns of one tier are ambiguous.
NAMES = {
    "doc_id": [
        "docno",
        "docid documentid corpusid passageid pid itemid productid",
        "did doc document passage item product",
    ],
    "query_id": ["queryid qid topicid questionid", "topic query userid user"],
    "relevance": ["relevance label rel grade judgment judgement relevancy rating", "score"],
    "subtopic_id": ["subtopicid subtopic", "iteration iter q0"],
    "score": ["score", "sim similarity"],
    "rank": ["rank"],
    "system": [
        "system systemname systemid systemnumber",
        "run runname model modelname modelid method retriever",
    ],
}
ROLES: dict[Kind, tuple[str, ...]] = {
    "qrels": ("doc_id", "query_id", "relevance", "subtopic_id"),
    "run": ("doc_id", "query_id", "score", "rank", "system"),
}
ROLE_BY_NAME = {
    kind: {name: role for role in roles for name in " ".join(NAMES[role]).split()}
    for kind, roles in ROLES.items()
}
SKIPPED = {"", "0", "q0", "iter", "iteration", "tag", "run", "runid"}
SWAPPED = "Are the arguments swapped? The qrels come first, then the run."
MATCH = "To score chunks of text, give --match spans, text or answers (match= in Python)."
VALUE_ROLE = {"qrels": "relevance", "run": "score"}
REMARKS = {
    "relevance": "Write relevance=- if every pair is relevant. Grades in words need --grades too.",
    "score": "For ranks, write rank={0} in place of the score, or score=- for lists in order. "
    "For distances, add --order ascending. For several systems, write score={0},{0} or add "
    "system={0}.",
    "system": "Write system=- if there is only one.",
}
# A run_id is often one for each request. Only if a query has several may they be systems.
MAYBE_SYSTEMS = {"runid", "runtag", "experiment", "experimentid", "variant"}


class Layout(NamedTuple):
    """`scores` has several columns of scores by name, one for each system.

    `ranks` says what the whole run must still show: that `presumed` ranks do count up, or that
    `single` ones do not start again within a query, as those of a second system would.
    """

    roles: Roles
    scores: dict[str, int] = {}  # noqa: RUF012
    ranks: Literal["trusted", "single", "presumed"] = "trusted"

    @property
    def anchor(self) -> str:
        """The role that has a value for each row, even where a record holds lists."""
        return next(role for role in ("start", "doc_id", "text") if role in self.roles)


def are_passages(cells: Sequence[str]) -> bool:
    """Whether these have more words than ids or titles do."""
    return 2 * sum(len(cell.split(maxsplit=8)) > 7 for cell in cells) > len(cells)


def role_of(name: str, kind: Kind) -> str | None:
    return ROLE_BY_NAME[kind].get(plain(name))


def names_a_pair(cells: Collection[str], kind: Kind) -> bool:
    return {"query_id", "doc_id"} <= {role_of(cell, kind) for cell in cells}


def parse_columns(columns: Columns | None) -> Stated:
    """A list of roles by position, or a mapping between roles and a header's names."""
    if isinstance(columns, Mapping):
        return {
            str(role): ",".join(name) if isinstance(name, list | tuple) else str(name)
            for role, name in columns.items()
        }
    if isinstance(columns, str) and "=" in columns:
        pairs = re.split(r"[\s,]+(?=[^\s,=]+\s*=)", columns.strip())
        names: dict[str, str] = {}
        for role, _, name in (map(str.strip, pair.partition("=")) for pair in pairs):
            if names.setdefault(role, name) != name:
                raise InputError(f"the columns give {quote(role)} twice, in {quote(columns)}")
        return names
    if isinstance(columns, str):
        return columns.replace(",", " ").split()
    if columns is not None and not isinstance(columns, Iterable):
        raise InputError(f"columns must be text, a list or a mapping, not {quote(columns)}")
    return None if columns is None else list(map(str, columns))


def spelled(roles: Roles, names: Sequence[str]) -> str:
    """The roles as `columns=` takes them: by name where there is a header, or else in order."""
    role_at = {position: role for role, position in sorted(roles.items(), key=lambda each: each[1])}
    if any(names) and all(names[position] for position in role_at):
        return " ".join(f"{role}={names[position]}" for position, role in role_at.items())
    return " ".join(role_at.get(position, "-") for position in range(len(names)))


def option(kind: Kind, columns: str) -> str:
    return f'--{kind}-columns "{columns}"'


def question(kind: Kind, sample: Sample, stated: Mapping[str, str], open_roles: list[str]) -> str:
    """The columns, and one option that has a place for each open role."""
    blank = "NAME" if any(sample.names) else "NUMBER"
    pairs = dict(stated) | dict.fromkeys(open_roles, blank)
    form = option(kind, " ".join(f"{role}={name}" for role, name in pairs.items()))
    remarks = [REMARKS[role].format(blank) for role in open_roles if role in REMARKS]
    return " ".join([f"{sample}Fill in {form} (columns= in Python).", *remarks])


def lacking_role(roles: Roles, sample: Sample, kind: Kind) -> str | None:
    for role in "query_id", "doc_id":
        if role not in roles:
            return role
    has_order = roles.keys() & {"score", "rank"} or sample.is_list(roles["doc_id"])
    return "score or rank" if kind == "run" and not has_order else None


def unknown_role(word: str, kind: Kind, known: Collection[str]) -> InputError:
    return InputError(
        f"{quote(word)} is not a column of {'a run' if kind == 'run' else kind}. "
        f"Use {', '.join(sorted(known))}, or - to skip one.{suggest(word, known)}"
        + (f" {MATCH}" if word in ("text", "start", "end") else "")
    )
