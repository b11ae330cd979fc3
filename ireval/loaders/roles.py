"""Which column plays which role, from a header or from `columns=`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeAlias

from ireval.errors import InputError, count, examples, quote, suggest
from ireval.sources.table import Table, plain
from ireval.typing import Columns

Kind: TypeAlias = Literal["qrels", "run"]
Roles: TypeAlias = dict[str, int]

# Each role's names, in tiers. PyTerrier has a docno beside an internal docid, and a qid beside
# the query's text, so an earlier tier wins. Two columns of one tier are ambiguous.
NAMES = {
    "query_id": ["queryid qid topicid questionid", "topic query userid user"],
    "doc_id": [
        "docno",
        "docid documentid corpusid passageid pid itemid",
        "did doc document passage item",
    ],
    "relevance": ["relevance label rel grade judgment judgement relevancy rating", "score"],
    "subtopic_id": ["subtopicid subtopic", "iteration iter q0"],
    "score": ["score", "sim similarity"],
    "rank": ["rank"],
}
ROLES: dict[Kind, tuple[str, ...]] = {
    "qrels": ("query_id", "doc_id", "relevance", "subtopic_id"),
    "run": ("query_id", "doc_id", "score", "rank"),
}
KNOWN = {name for tiers in NAMES.values() for tier in tiers for name in tier.split()}
IGNORED = {"", "0", "q0", "iter", "iteration", "tag", "run", "runid"}
INDEX = re.compile(r"|unnamed\d*|index")
EXAMPLES: dict[Kind, str] = {
    "qrels": "query_id doc_id relevance -",
    "run": "query_id doc_id rank score",
}
SWAPPED = "Are the arguments swapped? The qrels come first, then the run."


def role_of(name: str, kind: Kind) -> str | None:
    spelled = plain(name)
    return next((r for r in ROLES[kind] if spelled in " ".join(NAMES[r]).split()), None)


def how_to_name(kind: Kind) -> str:
    return (
        f'Say what each column holds, as in --{kind}-columns "{EXAMPLES[kind]}" '
        "(columns= in Python), with - for a column to skip."
    )


def parse_columns(columns: Columns | None) -> list[str] | dict[str, str] | None:
    """A list of roles by position, or a mapping between roles and a header's names."""
    if isinstance(columns, Mapping):
        return {str(left): str(right) for left, right in columns.items()}
    if isinstance(columns, str) and "=" in columns:
        pairs = re.split(r"[\s,]+(?=[^\s,=]+\s*=)", columns.strip())
        return {pair.partition("=")[0].strip(): pair.partition("=")[2].strip() for pair in pairs}
    if isinstance(columns, str):
        return columns.replace(",", " ").split()
    if columns is not None and not isinstance(columns, Iterable):
        raise InputError(f"columns must be text, a list or a mapping, not {quote(columns)}")
    return None if columns is None else list(map(str, columns))


def by_position(words: list[str], table: Table, kind: Kind) -> Roles:
    if len(words) != len(table.names):
        raise table.origin.error(
            f"the {kind} columns name {count(len(words), 'column')}, but there are "
            f"{len(table.names)}. Write - for each one to skip."
        )
    roles: Roles = {}
    for position, word in enumerate(words):
        role = role_of(word, kind)
        if role is None and plain(word) not in IGNORED:
            raise _unknown_role(word, kind)
        if role and roles.setdefault(role, position) != position:
            raise InputError(f"the {kind} columns name {role} twice")
    for role, position in roles.items():
        if (own := role_of(table.names[position], kind)) in roles.keys() - {role}:
            raise table.origin.error(
                f"column {position + 1} is given as {role}, but the header calls it {own}. "
                f'To overrule a header, map its names: "{role}=NAME".'
            )
    return _complete(roles, table, kind)


def by_name(table: Table, kind: Kind, mapping: Mapping[str, str]) -> Roles:
    """Roles that the mapping leaves open go to the columns with well-known names."""
    spelled = [plain(name) for name in table.names]
    is_forward = set(mapping) <= set(ROLES[kind])
    if set(mapping.values()) <= set(ROLES[kind]) and not (
        is_forward and set(map(plain, mapping.values())) <= set(spelled)
    ):
        mapping = {role: name for name, role in mapping.items()}
    for role in mapping.keys() - set(ROLES[kind]):
        raise _unknown_role(role, kind)
    roles = {role: table.position(name) for role, name in mapping.items() if name != "-"}
    for role in ROLES[kind]:
        for tier in () if role in mapping else NAMES[role]:
            found = [
                i
                for i, name in enumerate(spelled)
                if name in tier.split() and i not in roles.values()
            ]
            if len(found) > 1:
                names = examples(table.names[i] for i in found)
                raise table.origin.error(
                    f"the {role} could be any of {names}. Choose one, as in "
                    f'--{kind}-columns "{role}={table.names[found[0]]}" (columns= in Python).'
                )
            if found:
                roles[role] = found[0]
                break
    for role in {"rank", "subtopic_id"} & roles.keys() - mapping.keys():
        if roles[role] in table.empty_columns:
            del roles[role]
    _complete(roles, table, kind)
    if kind == "qrels" and "relevance" not in mapping:
        _check_grades(roles, table, spelled)
    return roles


def names_a_pair(cells: Collection[str], kind: Kind) -> bool:
    return {"query_id", "doc_id"} <= {role_of(cell, kind) for cell in cells}


def _check_grades(roles: Roles, table: Table, spelled: list[str]) -> None:
    if "relevance" in roles:
        if spelled[roles["relevance"]] == "score" and "rank" in spelled:
            raise table.origin.error(f"these qrels have ranks and scores, like a run. {SWAPPED}")
    elif any(
        i not in (*roles.values(), *table.empty_columns) and not (i == 0 and INDEX.fullmatch(name))
        for i, name in enumerate(spelled)
    ):
        swapped = f" {SWAPPED}" * ("rank" in spelled)
        raise _missing(
            "relevance", table, "qrels", f' "relevance=-" gives every pair grade 1.{swapped}'
        )
    else:  # every pair gets grade 1, so no grade may turn up further down
        table.refuses_new_columns = True


def _complete(roles: Roles, table: Table, kind: Kind) -> Roles:
    for role in "query_id", "doc_id":
        if role not in roles:
            raise _missing(role, table, kind)
    if kind == "run" and not roles.keys() & {"score", "rank"}:
        has_grades = any(role_of(name, "qrels") == "relevance" for name in table.names)
        raise _missing("score or rank", table, kind, f" {SWAPPED}" * has_grades)
    return roles


def _missing(role: str, table: Table, kind: Kind, more: str = "") -> InputError:
    if not any(table.names):
        return InputError(f"the {kind} columns name no {role}")
    return table.origin.error(
        f"no column holds the {role}. The columns are {examples(table.names, 20)}. "
        f'{how_to_name(kind)} Or map names, as in "{role.split()[0]}=NAME".{more}'
    )


def _unknown_role(word: str, kind: Kind) -> InputError:
    return InputError(
        f"{quote(word)} is not a column of {'a run' if kind == 'run' else kind}. "
        f"Use {', '.join(ROLES[kind])}, or - to skip one.{suggest(word, ROLES[kind])}"
    )
