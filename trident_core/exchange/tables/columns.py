"""Guesses which column is which. A field of a nested record is a column with a dotted name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.exchange.rows import Row
from trident_core.exchange.tables.cells import structured

_KINDS = ("post", "submission", "comment", "reply", "message", "tweet", "status")
_TEXTS = (
    "extended tweet full text|note tweet text|text|post|post text|reddit post|selftext|body|"
    "content|message|comment|tweet|posts|full text|texts|reply|raw text|raw content"
)
# Names in order of preference. Each may also follow the text's stem, as comment_id does
# comment_text and tweet.id does tweet.full_text.
_ALIASES = {
    "text": "|".join([_TEXTS, *(f"{k} {w}" for k in _KINDS for w in ("text", "body", "content"))]),
    "title": "title|post title|submission title|headline|subject|spoiler text|object summary",
    "id": "id|row id|comment id|message id|tweet id|post id|uid",
    "author": (
        "author|anon user id|author id|user id|user|username|author name|writer|screen name|"
        "sender|sender name|from|actor|account"
    ),
    "time": (
        "time|created utc|timestamp|datetime|date unixtime|date|created at|created|posted at|"
        "posted|post date|published at|published|sent at|timestamp ms|ts"
    ),
    "position": "position",
    "level": "level|suicide risk|risk level|suicide risk level|risk|label",
    "timing": "timing",
    "evidence": "evidence|evidence for suicide risk level",
    "factors": "factors|risk factors",
}
ROLES = tuple(_ALIASES)
LABEL_ROLES = ("level", "timing", "evidence", "factors")
NAMES = {role: [name_key(n) for n in names.split("|")] for role, names in _ALIASES.items()}
# An author can be an object. A handle is unique, and means more to a reader than a number does.
_HANDLES = ("screenname", "acct", "username", "handle", "name", "id", "displayname")
_NO_PATH = re.compile(r"\.\s|[,;|\t]")  # a sentence, or a row that is not yet split
OUTER = "outer"  # starts the path to a field of the objects around a nested record

# Columns that this product writes, read back under the same names.
LABEL_DETAILS = ("evidence_spans", "factor_evidence", "scales", "annotations")
MODEL_DETAILS = (
    "model",
    "model_name",
    "probabilities",
    "timing_probabilities",
    "factor_scores",
    "raised_by",
    "error",
)
MODEL_COLUMNS = tuple(
    f"model_{name}"
    for name in (*LABEL_ROLES, "evidence_spans", "factor_evidence", "scales", "error")
)
REVIEW_DETAILS = ("reviewer", "reviewed_at", "status", "note", "blind", "seconds")
FLAGS = ("differing", "raised_unconfirmed")
LINKS = ("draft", "review_id", "review_saw", "review_restates", "codebook_version", "unsure")
LOGS = ("follow_up_log", "undo_log")
FOLLOW_UP = ("follow_up", "follow_up_owner", "follow_up_due", "follow_up_note")
# Their values are read whole, so what lies inside them is no column.
WHOLE = frozenset({"text", *LABEL_ROLES, *LABEL_DETAILS, *MODEL_DETAILS, *LINKS, *LOGS})


def fields_of(cells: dict[str, Any], chosen: Mapping[str, str]) -> dict[str, Any]:
    """The cells, with objects opened into dotted paths. A column of exactly that name wins."""
    paths = [path for path in chosen.values() if "." in path and path not in cells]
    if not paths and dict not in map(type, cells.values()):
        return cells
    fields: dict[str, Any] = {}
    for name, value in cells.items():
        whole = name in WHOLE or name in chosen.values()
        fields.update([(name, value)] if whole else _leaves(name, value))
    fields |= {name: cells[name] for name in fields if name in cells}
    for path in paths:
        fields.update((path, value) for value in _at(cells, path) if path not in fields)
    return fields


def fields_of_row(row: Row, chosen: Mapping[str, str]) -> dict[str, Any]:
    fields = fields_of(row.cells, chosen)
    return {**fields, **row.outer, **fields} if row.outer else fields


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(f"{name}.{key}", inner)
    else:
        yield name, value


def _at(value: Any, path: str) -> list[Any]:
    """The one value there, if any. A path can also enter a list, or JSON inside a cell."""
    for step in path.split("."):
        value = structured(value)
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or step not in value:
            return []
        value = value[step]
    return [value]


def is_outer(column: str) -> bool:
    return column.startswith(f"{OUTER}.")


def leaf_key(column: str) -> str:
    return name_key(column if _NO_PATH.search(column) else column.rpartition(".")[2])


def text_columns(columns: Sequence[str]) -> list[str]:
    """Those that are named like a post's text, the likeliest first."""
    ranked = [
        (depth, NAMES["text"].index(key), column)
        for column in columns
        for depth, key in ((0, name_key(column)), (column.count("."), leaf_key(column)))
        if key in NAMES["text"] and not is_outer(column)
    ]
    return list(dict.fromkeys(column for *_, column in sorted(ranked, key=lambda each: each[:2])))


def are_level(column: str, other: str) -> bool:
    return column.count(".") == other.count(".")


def texts_beside(text: str, columns: Sequence[str]) -> list[str]:
    return [name for name in text_columns(columns) if name != text and are_level(name, text)]


def _stems(text: str) -> list[str]:
    """What the names of the text's own id, author and time may start with, the nearest first."""
    *parents, leaf = map(name_key, text.split("."))
    paths = ["".join(parents[:depth]) for depth in range(len(parents), 0, -1)]
    return paths or [kind for kind in _KINDS if leaf.startswith(kind)]


@lru_cache(maxsize=256)
def _names_for(role: str, text: str) -> list[str]:
    stems = _stems(text)
    if role == "title" and {"comment", "reply"} & set(stems):
        return [f"{stems[0]}title"]  # any other title is that of the post which it answers
    if role == "id":
        return ["id", "rowid", *(f"{stem}id" for stem in stems), *NAMES["id"]]
    names = [stem + name for name in NAMES[role] for stem in (*stems, "")]
    if role == "author":
        names = [*(f"{stem}er" for stem in stems), *names]  # a commenter
        names += [name + handle for name in names for handle in _HANDLES]
    return names


def _handle_rank(column: str) -> int:
    inner = "." in column and leaf_key(column) in _HANDLES
    return _HANDLES.index(leaf_key(column)) if inner else -1


def _candidates(role: str, by_name: Mapping[str, str], text: str) -> list[str]:
    def named(prefix: str) -> list[str]:
        return [by_name[prefix + n] for n in _names_for(role, text) if prefix + n in by_name]

    if role == "position" and {"rowid", "postid"} <= by_name.keys():
        return [*named(""), by_name["postid"]]  # the shared task's place in a sequence
    if role != "author":
        return named("")
    # Posts may be listed under their author. Replies are listed under someone else's post.
    under_a_post = any(OUTER + name in by_name for name in (*NAMES["text"], *NAMES["title"]))
    return sorted(named("") or ([] if under_a_post else named(OUTER)), key=_handle_rank)


def guess_roles(columns: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """From role to column. `chosen` overrules the guess."""
    by_name = {name_key(column): column for column in reversed(columns)}
    roles: dict[str, str] = {}
    for role, wanted in chosen.items():
        column = wanted if wanted in columns else by_name.get(name_key(wanted) or " ")
        if wanted and column is not None:
            roles[role] = column
    for role in (role for role in ROLES if role not in chosen):
        text = roles.get("text", "")
        found = text_columns(columns) if role == "text" else _candidates(role, by_name, text)
        if column := next((c for c in found if c not in roles.values()), None):
            roles[role] = column
    return {role: roles[role] for role in ROLES if role in roles}
