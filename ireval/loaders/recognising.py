"""Which column plays which role: a pure function of a sample and of what the user stated.

A layout is taken only where its columns look like their roles and no other reading fits.
Otherwise one error shows the columns, and asks for every role that is open.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import permutations

from ireval.errors import InputError, count, quote
from ireval.loaders.layouts import LAYOUTS, Cells, number
from ireval.loaders.roles import (
    MATCH,
    MAYBE_SYSTEMS,
    NAMES,
    ROLES,
    SKIPPED,
    SWAPPED,
    VALUE_ROLE,
    Kind,
    Layout,
    Roles,
    Stated,
    are_passages,
    lacking_role,
    question,
    role_of,
    unknown_role,
)
from ireval.sources.frames import EACH
from ireval.sources.opening import Sample
from ireval.sources.table import find_column, plain, split_names

IDS = ("query_id", "doc_id")
INDEX = re.compile(r"|unnamed\d*|index")
# Beside a column with such a name, one with a vague name is not taken for the role.
HINTS = {
    "query_id": re.compile(r"(quer|topic|question).*(id|no|num|number|key)$|^id$"),
    "doc_id": re.compile(r"(doc|passage|item|product|chunk).*(id|no|num|number|key)$|^id$"),
    "qrels": re.compile(r"relevant|gold|positive|reference|truth|expected"),
    "run": re.compile(r"retriev|rank|predict|result|candidate|hit"),
}


class Header:
    """Roles that the user's mapping leaves open go to the columns with well-known names."""

    anchor = "doc_id"  # the role beside which the other roles of a row lie
    needed: Sequence[str] = IDS
    wanted: Sequence[str] = ()
    tiers = NAMES

    def __init__(self, sample: Sample, kind: Kind, stated: dict[str, str], mapped: bool) -> None:
        self.wanted = self.wanted or ROLES[kind]
        known = set(self.wanted)
        names_columns = set(stated) <= known and set(map(plain, stated.values())) <= set(
            map(plain, sample.names)
        )
        if set(stated.values()) <= known and not names_columns:
            stated = {role: name for name, role in stated.items()}
        if unknown := stated.keys() - known:
            raise unknown_role(unknown.pop(), kind, known)
        self.sample, self.kind, self.stated, self.are_grades_mapped = sample, kind, stated, mapped
        self.roles: Roles = {}
        self.scores: dict[str, int] = {}
        self.open: list[str] = []

    def layout(self) -> Layout:
        sample, value = self.sample, VALUE_ROLE[self.kind]
        for role, name in self.stated.items():
            if role == "score" and len(several := split_names(sample.names, name)) > 1:
                self.scores = {own: self._find(own) for own in several}
                self.roles[role] = self.scores[several[0]]
            elif name != "-":
                self.roles[role] = self._find(name)
        for role in self.wanted:
            if role not in self.stated and not (role == "rank" and self.scores):
                self._choose(role)
        self.open[:0] = [role for role in self.needed if role not in {*self.roles, *self.open}]
        if value not in {*self.roles, *self.open} and self._needs_values():
            self.open.append(value)
        if self.open:
            raise self._question()
        docs, name = self.roles[self.anchor], quote(sample.names[self.roles[self.anchor]])
        if self.kind == "run" and docs in sample.unordered and "score" not in self.roles:
            raise InputError(f"{name} holds sets, which have no order. Give lists.")
        if sample.paths[docs][-2:] == (EACH, EACH) and self._holds_pairs(docs):
            raise InputError(f"{name} may hold pairs of an id and a number. Give each a field.")
        for place in (*self.scores.values(), self.roles.get(value, docs)):
            are_fields = all(
                sample.is_list(own) and sample.paths[own][-1] is not EACH for own in (docs, place)
            )
            if are_fields and sample.paths[place][0] != sample.paths[docs][0]:
                raise InputError(
                    f"{quote(sample.names[place])} and {name} are in different lists of records. "
                    "Read each list as a run of its own, with read_run in Python."
                )
        for place in self._free("system") if self.kind == "run" else ():
            if (
                plain(sample.names[place]) in MAYBE_SYSTEMS
                and "system" not in self.roles | self.stated
            ):
                self.roles["maybe_system"] = place
        is_stated = "rank" in self.stated and not sample.is_list(docs)
        return Layout(self.roles, self.scores, "trusted" if is_stated else "single")

    def _find(self, name: str) -> int:
        """By its name, or else by its number."""
        names = self.sample.names
        if name not in names and name.isdecimal() and 1 <= int(name) <= len(names):
            return int(name) - 1
        return find_column(names, name)

    def _choose(self, role: str) -> None:
        free = self._free(role)
        for tier, names in enumerate(self.tiers[role]):
            found = [place for place in free if self._spellings(place) & set(names.split())]
            depth = min((len(self.sample.paths[place]) for place in found), default=0)
            found = [place for place in found if len(self.sample.paths[place]) == depth]
            if role in ("rank", "subtopic_id", "system"):
                found = [place for place in found if any(self.sample.columns[place])]
            if not found:
                continue
            if tier == len(self.tiers[role]) - 1 > 0:  # a fallback name
                if role == "relevance" and self._is_run_score(found[0]):
                    return
                found += [place for place in self._could_be(role) if place not in found]
            if len(found) > 1:
                self.open.append(role)
            else:
                self.roles[role] = found[0]
            return

    def _free(self, role: str) -> list[int]:
        """The unused columns that lie where this role's would."""
        paths, used = self.sample.paths, {*self.roles.values(), *self.scores.values()}
        free = [place for place in range(len(paths)) if place not in used]
        if role == self.anchor:
            return free
        if role in ("query_id", "system") or self.anchor not in self.roles:
            if role == "query_id":  # which each hit may hold
                return [own for own in free if not self.sample.is_list(own) or self._is_in_hit(own)]
            return [place for place in free if len(paths[place]) == 1]
        return [
            place for place in free if self._parent(place) == self._parent(self.roles[self.anchor])
        ]

    def _is_in_hit(self, position: int) -> bool:
        docs, name = self.roles.get(self.anchor), plain(str(self.sample.paths[position][-1]))
        is_beside = docs is not None and self._parent(position) == self._parent(docs)
        return is_beside and name in NAMES["query_id"][0].split()

    def _holds_pairs(self, position: int) -> bool:
        first, second = (Cells(self.sample.columns[position][start::2]).values for start in (0, 1))
        return bool(second) and (not first or self.anchor not in self.stated)

    def _parent(self, position: int) -> tuple[object, ...]:
        """The record that a column lies in. Lists that stand side by side count as one."""
        path = self.sample.paths[position]
        return (*path[:-2], EACH) if path[-1] is EACH else path[:-1]

    def _spellings(self, position: int) -> set[str]:
        last = plain(str([step for step in self.sample.paths[position] if step is not EACH][-1]))
        spellings = {plain(self.sample.names[position]), last}
        if self.sample.is_list(position):
            spellings.add("doc" if last == "id" else last.removesuffix("s"))
        return spellings

    def _is_grade(self, position: int) -> bool:
        cells = Cells(self.sample.columns[position])
        name = plain(self.sample.names[position])
        if name in SKIPPED or name == "index" or (position == 0 and INDEX.fullmatch(name)):
            return False
        if self.are_grades_mapped and not cells.values:
            return cells.are_few()
        return cells.are_whole() and max(map(abs, cells.values)) <= 100

    def _is_run_score(self, position: int) -> bool:
        has_ranks = any(role_of(name, "run") == "rank" for name in self.sample.names)
        return has_ranks or Cells(self.sample.columns[position]).are_fractions()

    def _could_be(self, role: str) -> list[int]:
        """The unused columns that look as if they were meant for this role."""
        columns, names = self.sample.columns, list(map(plain, self.sample.names))
        free = [place for place in self._free(role) if any(columns[place])]
        lists = [place for place in free if self.sample.is_list(place)]
        if role == "relevance":
            others = [own for own in free if not re.search(r"(id|rank)$", names[own])]
            return [place for place in others if self._is_grade(place)]
        if role == "score":
            return [place for place in free if Cells(columns[place]).are_fractions()]
        plain_lists = [own for own in lists if self.sample.paths[own][-1] is EACH]
        named = [own for own in plain_lists if HINTS[self.kind].search(names[own])]
        if role == "doc_id" and named:
            return [place for place in named if not Cells(columns[place]).are_fractions()]
        if role == "query_id":  # a record's own id may stand beside the query's text
            names = [
                "id" if path[-1] == "id" and (*path[:-1], "query") in self.sample.paths else name
                for path, name in zip(self.sample.paths, names, strict=True)
            ]
        return [place for place in free if role in HINTS and HINTS[role].search(names[place])]

    def _needs_values(self) -> bool:
        """Pairs get grade 1, and a list is a ranking, only where no column could say otherwise."""
        if self.kind == "run" and ("rank" in self.roles or self.open == ["rank"]):
            return False
        value, docs = VALUE_ROLE[self.kind], self.roles.get(self.anchor)
        if self.kind == "run" and docs is not None and not self.sample.is_list(docs):
            return True
        if value in self.stated:
            return False
        if docs is None:
            return len(self.sample.names) > len(self.roles) + len(self.open)
        return bool(self._could_be(value)) if self.kind == "run" else self._may_hold_grades()

    def _may_hold_grades(self) -> bool:
        value, names, docs = "relevance", self.sample.names, self.roles[self.anchor]
        others = [
            place
            for place in self._free(value)
            if any(self.sample.columns[place]) and (place or not INDEX.fullmatch(plain(names[0])))
        ]
        if self.sample.is_list(docs):
            others = [
                own for own in others if own in self._could_be(value) or self._is_verdict(own)
            ]
            return any(not HINTS["run"].search(plain(names[own])) for own in others)
        return len(others) > len(self.open)

    def _is_verdict(self, position: int) -> bool:
        """Whether a column holds the few short words that could stand for grades."""
        words = set(self.sample.columns[position])
        return len(words) <= 10 and all(re.fullmatch(r"\D{,20}", word) for word in words)

    def _question(self) -> InputError:
        message = f"it is not clear which column holds the {', or the '.join(self.open)}."
        other: Kind = "qrels" if self.kind == "run" else "run"
        roles = {role_of(name, other) for name in self.sample.names}
        if self.open == [VALUE_ROLE[self.kind]] and roles & {"relevance", "rank", "score"}:
            message += "" if self._could_be(self.open[0]) else f" {SWAPPED}"
        if self.anchor == "doc_id" in self.open and any(map(are_passages, self.sample.columns)):
            message += f" {MATCH}"
        return InputError(f"{message} {question(self.kind, self.sample, self.stated, self.open)}")


def recognise(sample: Sample, kind: Kind, stated: Stated, are_grades_mapped: bool) -> Layout:
    if isinstance(stated, list):
        return Layout(_by_position(stated, sample, kind))
    if stated or any(sample.names):
        return Header(sample, kind, stated or {}, are_grades_mapped).layout()
    return _by_look(sample, kind, are_grades_mapped)


def _by_look(sample: Sample, kind: Kind, are_grades_mapped: bool) -> Layout:
    columns = list(sample.columns)
    if are_grades_mapped and len(columns) > 2 and not Cells(columns[-1]).values:
        columns[-1] = ["1"] * len(columns[-1])
    fitting = [(known, roles) for known in LAYOUTS[kind] if (roles := known.reading(columns))]
    is_usual = len(fitting) == 1 and fitting[0][0].is_usual
    if is_usual and not _has_better_queries(columns, kind):
        known, roles = fitting[0]
        if "whole" in known.slots:
            return Layout(roles, ranks="presumed")
        return Layout(roles, ranks="trusted" if set(columns[1]) == {"Q0"} else "single")
    doubt = "more than one layout fits." if is_usual or fitting[1:] else "this is no usual layout."
    if lacks := [known.lack for known, _ in fitting if known.lack]:
        doubt = lacks[0]
    elif _is_other_kind(columns, kind):
        other = "a run, not like qrels" if kind == "qrels" else "qrels, not like a run"
        doubt = f"this looks like {other}. {SWAPPED}"
    remark = ""
    if len(columns[0]) > 1 and all(number(own[0]) is None for own in columns):
        names, below = [own[0] for own in columns], [own[1:] for own in columns]
        sample = Sample(names, sample.paths, below)
        remark = " If the first line is data, write each column's number in place of its name."
    raise InputError(f"{doubt} {question(kind, sample, {}, [*IDS, VALUE_ROLE[kind]])}{remark}")


def _has_better_queries(columns: list[Sequence[str]], kind: Kind) -> bool:
    """Whether the first column changes on most rows, while another groups them as queries do."""
    if 2 * Cells(columns[0]).stretches() <= len(columns[0]) or Cells(columns[1]).are_marker():
        return False
    cells = [own for own in columns[:12] if not Cells(own).are_bookkeeping()]
    return any(
        queries is not columns[0]
        and Cells(queries).are_grouped()
        and Cells(docs, queries).are_scattered_ids()
        and Cells(values, queries).are_values(kind)
        for queries, docs, values in permutations(cells, 3)
    )


def _is_other_kind(columns: list[Sequence[str]], kind: Kind) -> bool:
    for known in LAYOUTS["run" if kind == "qrels" else "qrels"]:
        if known.is_usual and (roles := known.reading(columns)) and len(columns) > 2:
            queries = columns[roles["query_id"]]
            if kind == "run":
                return Cells(columns[roles["relevance"]]).are_small()
            if "rank" in roles and "score" in roles:
                scores = Cells(columns[roles["score"]], queries)
                return (
                    len(columns) > 5
                    or scores.fall()
                    or (scores.are_fractions() and "Q0" in columns[1])
                )
            return "rank" in roles and Cells(columns[roles["rank"]], queries).count_up()
    return False


def _by_position(words: list[str], sample: Sample, kind: Kind) -> Roles:
    if len(words) != len(sample.names):
        raise InputError(
            f"the {kind} columns name {count(len(words), 'column')}, but there are "
            f"{len(sample.names)}. Write - for each one to skip."
        )
    roles: Roles = {}
    for position, word in enumerate(words):
        role = role_of(word, kind)
        if role is None and plain(word) not in SKIPPED:
            raise unknown_role(word, kind, ROLES[kind])
        if role and plain(word) != "run" and roles.setdefault(role, position) != position:
            raise InputError(f"the {kind} columns name {role} twice")
    for role, position in roles.items():
        if (own := role_of(sample.names[position], kind)) in roles.keys() - {role}:
            raise InputError(
                f"column {position + 1} is given as {role}, but the header calls it {own}. "
                f'To overrule a header, map its names: "{role}=NAME".'
            )
    if lacking := lacking_role(roles, sample, kind):
        raise InputError(f"the {kind} columns name no {lacking}")
    return roles
