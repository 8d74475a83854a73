"""Finds the posts in nested JSON: a dotted path leads to their list, through any other lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from trident_core.domain.errors import InputError
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats.tools import tool_of
from trident_core.exchange.rows import ReadOptions, Row, Rows
from trident_core.exchange.tables.cells import is_prose, is_quotable, own_strings
from trident_core.exchange.tables.columns import OUTER, WHOLE, fields_of, guess_roles, leaf_key

TOP, EVERY = ".", "*"
NOT_AN_OBJECT = "it is not a JSON object"
_SAMPLE = 100
_REPLIES = ("comments", "replies", "answers", "responses")
Lists = dict[str, list[dict[str, Any]]]


def _roles(records: Sequence[dict[str, Any]], options: ReadOptions) -> dict[str, str]:
    fields = (field for each in records for field in fields_of(each, options.columns).items())
    names = {name: None for name, value in fields if name in WHOLE or not isinstance(value, list)}
    return guess_roles(list(names), options.columns)


def _are_alike(one: Any, other: Any) -> bool:
    both = type(one) is type(other) is dict
    return both and 2 * len(one.keys() & other.keys()) >= len(one.keys() | other.keys())


def _find_lists(record: dict[str, Any], prefix: str, found: Lists) -> None:
    """Adds the first few members of each list of objects, or of an object of like objects."""
    members = list(islice(record.values(), _SAMPLE))
    if len(members) > 1 and all(_are_alike(members[0], member) for member in members):
        found.setdefault(prefix + EVERY, members)
    for name, value in islice(record.items(), 10 * _SAMPLE):
        if name in WHOLE or name == "text_entities":
            continue
        if isinstance(value, dict):
            _find_lists(value, f"{prefix}{name}.", found)
        elif isinstance(value, list):
            room = _SAMPLE - len(found.get(prefix + name, ()))
            for member in islice((each for each in value if isinstance(each, dict)), room):
                found.setdefault(prefix + name, []).append(member)
                _find_lists(member, f"{prefix}{name}.", found)


def _is_inside(path: str, outer: str) -> bool:
    prefix = "" if outer == TOP else f"{outer}.".replace(f"{EVERY}.", "")
    return path not in (outer, TOP) and path.startswith(prefix)


def _has_prose(records: Sequence[dict[str, Any]]) -> bool:
    values = (value for each in records for value in fields_of(each, {}).values())
    return any(is_prose(text) for value in values for text in own_strings(value))


def _guess(lists: Lists, roles: dict[str, dict[str, str]], worded: Sequence[str]) -> list[str]:
    """The outermost records that have a text. More than one answer means that it is unclear."""
    found = [path for path in lists if "text" in roles[path]]
    # A lone object's "message" or "content" may only describe the list beside it.
    is_post = roles[TOP].get("text", "").endswith("text") and EVERY not in found
    if TOP in found and len(lists[TOP]) == 1 and not is_post:
        rivals = [path for path in found if path != TOP and leaf_key(path) not in _REPLIES]
        return [TOP, *(p for p in rivals if not any(_is_inside(p, o) for o in found if o != TOP))]
    if outermost := [path for path in found if not any(_is_inside(path, o) for o in found)]:
        replies = [path for path in outermost if leaf_key(path) in _REPLIES]
        return [*(path for path in worded if any(_is_inside(r, path) for r in replies)), *outermost]
    return [max(lists, key=lambda path: (len(lists[path]), path != TOP))]


def _outer_fields(holder: dict[str, Any], entered: str, prefix: str = OUTER) -> dict[str, Any]:
    """Its first few plain fields, and those of its objects, but not of the one that is entered."""
    found: dict[str, Any] = {}
    for name, value in islice(holder.items(), _SAMPLE):
        if isinstance(value, dict) and name != entered and len(found) < _SAMPLE:
            found |= _outer_fields(value, "", f"{prefix}.{name}")
        elif not isinstance(value, list | dict):
            found[f"{prefix}.{name}"] = value
    return found


def _reach(value: Any, path: str, around: Row) -> Iterator[Row]:
    """`around` holds what the way here has said: the place, a key, and outer fields."""
    place = around.place
    if isinstance(value, list):
        for number, member in enumerate(value, 1):
            yield from _reach(member, path, replace(around, place=f"{place} item {number}"))
    elif not isinstance(value, dict):
        yield from () if path else [Row(place, {}, fault=NOT_AN_OBJECT)]
    elif not path:
        yield replace(around, cells=around.cells | value)
    else:
        step, _, rest = (path, "", "") if path in value else path.partition(".")
        before = f"{place}, " if place else ""
        if step == EVERY:
            for number, (name, member) in enumerate(value.items(), 1):
                entry = replace(around, place=f"{before}entry {number}", cells={"key": name})
                yield from _reach(member, rest, entry)
        elif value.get(step) is not None:
            outer = {**around.outer, **_outer_fields(value, step)}
            yield from _reach(value[step], rest, replace(around, place=before + step, outer=outer))


def _is_among(path: str, chosen: Sequence[str]) -> bool:
    patterns = (re.escape(each).replace(re.escape(EVERY), "[^.]+") for each in chosen)
    return any(re.fullmatch(pattern, path) for pattern in patterns)


def _without_lists(cells: dict[str, Any], prefix: str, chosen: Sequence[str]) -> dict[str, Any]:
    """Replies that are read as posts do not also travel with the post that they answer."""
    return {
        name: _without_lists(value, f"{prefix}{name}.", chosen) if type(value) is dict else value
        for name, value in cells.items()
        if prefix + name not in chosen
    }


def records_in(documents: Rows, options: ReadOptions) -> Rows:
    """`documents` are a file's outermost objects: its lines, its items, or the one that it is."""
    first = list(islice(documents, _SAMPLE))
    lists: Lists = {TOP: [row.cells for row in first if isinstance(row, Row) and not row.fault]}
    for record in lists[TOP]:
        if not tool_of(record, options):
            _find_lists(record, "", lists)
    roles = {path: _roles(records, options) for path, records in lists.items()}
    worded = [p for p in lists if {"text", "title"} & roles[p].keys() or _has_prose(lists[p])]
    chosen = list(dict.fromkeys(options.records)) or _guess(lists, roles, worded)
    unclear = len(chosen) > 1 and not options.records
    for path in lists:
        related = (_is_inside(path, each) or _is_inside(each, path) for each in chosen)
        matters = path in worded or not (any(related) or path[-1:] in ".*")
        if matters and (unclear or not _is_among(path, chosen)):
            yield Note(Heading.OTHER_RECORDS, path)
    if unclear:
        raise InputError(
            f"its posts could be the records at {' or '.join(filter(is_quotable, chosen[:12]))}. "
            "Choose one or more (--records PATH, where . is the outermost)"
        )
    if chosen == [TOP]:
        yield from chain(first, documents)
        return
    yield from (Note(Heading.RECORDS, path) for path in chosen)
    missing = set(chosen) - {TOP}
    for row in chain(first, documents):
        if isinstance(row, Note) or row.fault:
            yield row
            continue
        start = Row("" if len(first) == 1 else row.place, {}, optional=True)
        found = {path: list(_reach(row.cells, path, start)) for path in chosen if path != TOP}
        missing -= {path for path in found if found[path]}
        if TOP in chosen:
            yield replace(row, cells=_without_lists(row.cells, "", chosen))
        elif not any(found.values()):
            yield Note(Heading.NO_TEXT, row.place)
        for path, rows in found.items():
            yield from (replace(r, cells=_without_lists(r.cells, f"{path}.", chosen)) for r in rows)
    if missing:
        raise InputError(f"it has no records at {min(missing)}")
