"""Finds the posts in nested JSON: a dotted path leads to their list, through any other lists."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from trident_core.domain.errors import InputError
from trident_core.exchange.account import Heading, Note
from trident_core.exchange.formats.tools import tool_of
from trident_core.exchange.rows import ReadOptions, Row, Rows
from trident_core.exchange.tables.cells import is_quotable
from trident_core.exchange.tables.columns import WHOLE, fields_of, guess_roles, leaf_key

TOP, EVERY = ".", "*"
NOT_AN_OBJECT = "it is not a JSON object"
_SAMPLE = 100
_REPLIES = ("comments", "replies", "answers", "responses")
Lists = dict[str, list[dict[str, Any]]]


def _roles(records: Sequence[dict[str, Any]], options: ReadOptions) -> dict[str, str]:
    fields = (field for each in records for field in fields_of(each, options.columns).items())
    names = {name: None for name, value in fields if name in WHOLE or not isinstance(value, list)}
    return guess_roles(list(names), options.columns)


def _find_lists(record: dict[str, Any], prefix: str, found: Lists) -> None:
    """Adds the first few members of each list of objects, or of an object of like objects."""
    members = list(islice(record.values(), _SAMPLE))
    if len(members) > 1 and all(type(m) is dict and m.keys() == members[0].keys() for m in members):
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


def _guess(lists: Lists, roles: dict[str, dict[str, str]]) -> list[str]:
    """The outermost records that have a text. More than one answer means that it is unclear."""

    def holds_posts(path: str) -> bool:
        replies = (p for p in lists if _is_inside(p, path) and leaf_key(p) in _REPLIES)
        return "text" in roles[path] or ("title" in roles[path] and any(replies))

    found = list(filter(holds_posts, lists))
    # A lone object's "message" or "content" may only describe the list beside it.
    if TOP in found and len(lists[TOP]) == 1 and roles[TOP].get("text") != "text":
        rivals = [path for path in found if path != TOP and leaf_key(path) not in _REPLIES]
        return [TOP, *(p for p in rivals if not any(_is_inside(p, o) for o in found if o != TOP))]
    if found:
        return [path for path in found if not any(_is_inside(path, other) for other in found)]
    return [max(lists, key=lambda path: (len(lists[path]), path != TOP))]


def _reach(value: Any, path: str, place: str, key: str | None = None) -> Iterator[Row]:
    if isinstance(value, list):
        for number, member in enumerate(value, 1):
            yield from _reach(member, path, f"{place} item {number}", key)
    elif not isinstance(value, dict):
        yield from () if path else [Row(place, {}, fault=NOT_AN_OBJECT)]
    elif not path:
        yield Row(place, value if key is None else {"key": key} | value, optional=True)
    else:
        step, _, rest = (path, "", "") if path in value else path.partition(".")
        before = f"{place}, " if place else ""
        if step == EVERY:
            for number, (name, member) in enumerate(value.items(), 1):
                yield from _reach(member, rest, f"{before}entry {number}", name)
        elif value.get(step) is not None:
            yield from _reach(value[step], rest, before + step, key)


def records_in(documents: Rows, options: ReadOptions) -> Rows:
    """`documents` are a file's outermost objects: its lines, its items, or the one that it is."""
    first = list(islice(documents, _SAMPLE))
    lists: Lists = {TOP: [row.cells for row in first if isinstance(row, Row) and not row.fault]}
    for record in lists[TOP]:
        if not tool_of(record, options):
            _find_lists(record, "", lists)
    roles = {path: _roles(records, options) for path, records in lists.items()}
    chosen = list(dict.fromkeys(options.records)) or _guess(lists, roles)
    unclear = len(chosen) > 1 and not options.records
    for path in lists:
        related = (_is_inside(path, each) or _is_inside(each, path) for each in chosen)
        matters = {"text", "title"} & roles[path].keys() or not (any(related) or path[-1:] in ".*")
        if matters and (unclear or path not in chosen):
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
        place = "" if len(first) == 1 else row.place
        found = {path: list(_reach(row.cells, path, place)) for path in chosen if path != TOP}
        missing -= {path for path in found if found[path]}
        if TOP in chosen:
            yield row
        elif not any(found.values()):
            yield Note(Heading.NO_TEXT, row.place)
        yield from chain(*found.values())
    if missing:
        raise InputError(f"it has no records at {min(missing)}")
