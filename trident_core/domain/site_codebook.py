"""A site's changes to a codebook: checking them, and reading and writing them as TOML."""

import json
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from trident_core.domain.codebook import BUILT_IN, Codebook, Entry, Example, name_key
from trident_core.domain.errors import InputError

MAX_FACTORS = 63  # a post's factors are the bits of one integer
MAX_SCALES, MAX_VALUES = 8, 20
MAX_NAME, MAX_WORDING, MAX_FILE_BYTES = 60, 4_000, 1_000_000
KINDS = ("levels", "timings", "factors", "scales")
_COLUMNS = (
    "id author time text title position level timing evidence factors scales status note none"
)
_FIELDS: dict[str, type] = {
    **dict.fromkeys(("code", "name", "definition", "boundaries"), str),
    **dict.fromkeys(("protective", "hidden", "ordered"), bool),
    **dict.fromkeys(("close_calls", "examples", "values"), list),
}


def _same(codebook: Codebook, kind: str, code: str, name: str) -> Entry | None:
    """By code, or by name for what has none."""
    entries: tuple[Entry, ...] = getattr(codebook, kind)
    if code and kind in ("factors", "scales"):
        return next((e for e in entries if name_key(e.code) == name_key(code)), None)
    return next((e for e in entries if name_key(e.name) == name_key(name)), None)


def _check_new(codebook: Codebook, kind: str, entry: Entry) -> None:
    if kind in ("levels", "timings"):
        raise InputError(f"The four {kind} stay as they are, and “{entry.name}” is not one.")
    if not name_key(entry.name) or not name_key(entry.code) or not entry.definition.strip():
        raise InputError(f"A new {kind[:-1]} needs a code, a name and a definition.")
    taken = {name_key(word) for e in codebook.everything for word in (e.name, e.code)}
    for word in (entry.name, entry.code):
        if name_key(word) in taken or name_key(word) in _COLUMNS.split():
            raise InputError(f"“{word}” is in use already. Choose another.")
        if len(word) > MAX_NAME or set(word) & set(";,|\n"):  # these part the factors in a cell
            raise InputError(f"A name or code has at most {MAX_NAME} characters, and no ; , or |.")
    if len(getattr(codebook, kind)) >= (most := MAX_FACTORS if kind == "factors" else MAX_SCALES):
        raise InputError(f"The limit is {most} {kind}.")


def _check_values(entry: Entry, before: Entry | None) -> None:
    distinct = {value.casefold() for value in entry.values if 0 < len(value) <= MAX_NAME}
    if len(distinct) != len(entry.values) or not 2 <= len(distinct) <= MAX_VALUES:
        raise InputError(
            f"The scale “{entry.name}” needs 2 to {MAX_VALUES} short, different values."
        )
    if before and (lost := set(before.values) - set(entry.values)):
        raise InputError(f"The value “{min(lost)}” must stay, since posts may have it.")


def with_entry(codebook: Codebook, kind: str, entry: Entry) -> Codebook:
    """Adds it, or rewords the one with its code. `next_version` then numbers the result."""
    before, entries = _same(codebook, kind, entry.code, entry.name), getattr(codebook, kind)
    if before is None:
        _check_new(codebook, kind, entry)
    elif name_key(entry.name) != name_key(before.name):
        raise InputError(f"{before.code} is “{before.name}”. Labels hold that name, so it stays.")
    if kind == "scales":
        _check_values(entry, before)
    elif entry.values or (entry.hidden and kind != "factors"):
        raise InputError(
            f"“{entry.name}”: only a scale has values, and no {kind[:-1]} can be hidden."
        )
    if (
        max(map(len, (entry.definition, entry.boundaries, *(e.text for e in entry.examples))))
        > MAX_WORDING
    ):
        raise InputError(
            f"“{entry.name}” passes the limit of {MAX_WORDING:,} characters in one field."
        )
    if before is None:
        changed = (*entries, entry)
    else:
        entry = replace(entry, name=before.name, code=before.code, since=before.since)
        changed = tuple(entry if each is before else each for each in entries)
    layers: dict[str, Any] = {kind: changed}
    return replace(codebook, **layers)


def with_new_entry(codebook: Codebook, kind: str, entry: Entry) -> Codebook:
    """Refuses a code that is taken, which `with_entry` would reword."""
    _check_new(codebook, kind, entry)
    return with_entry(codebook, kind, entry)


def _each_entry(codebook: Codebook, change: Callable[[Entry], Entry]) -> Codebook:
    layers: dict[str, Any] = {kind: tuple(map(change, getattr(codebook, kind))) for kind in KINDS}
    return replace(codebook, **layers)


def next_version(before: Codebook, changed: Codebook) -> Codebook:
    """What is new, or shown again, counts as assessed only from this version on."""
    if changed == before:
        return before
    version, shown = before.version + 1, {e.name for e in before.everything if not e.hidden}
    numbered = _each_entry(
        changed, lambda e: e if e.name in shown or e.hidden else replace(e, since=version)
    )
    return replace(numbered, version=version)


def without_examples(codebook: Codebook, of_post: Callable[[str], bool]) -> Codebook:
    def kept(entry: Entry) -> tuple[Example, ...]:
        return tuple(each for each in entry.examples if not (each.post and of_post(each.post)))

    return _each_entry(codebook, lambda entry: replace(entry, examples=kept(entry)))


def joined(codebook: Codebook, other: Codebook) -> Codebook:
    """With the factors, scales and values that only `other` has."""
    for kind in ("factors", "scales"):
        for entry in getattr(other, kind):
            if (known := _same(codebook, kind, "", entry.name)) is None:
                codebook = with_entry(codebook, kind, entry)
            elif more := tuple(value for value in entry.values if value not in known.values):
                codebook = with_entry(codebook, kind, replace(known, values=known.values + more))
    return codebook


def overlaid(codebook: Codebook, given: Codebook) -> Codebook:
    """With whatever `given` adds to the built-in codebook or rewords in it."""
    for kind in KINDS:
        for entry in (each for each in getattr(given, kind) if each not in getattr(BUILT_IN, kind)):
            known = _same(codebook, kind, entry.code, entry.name)
            quoted = [each for each in (known.examples if known else ()) if each.post]
            examples = tuple(dict.fromkeys([*entry.examples, *quoted]))
            codebook = with_entry(codebook, kind, replace(entry, examples=examples))
    return (
        codebook
        if given.evidence == BUILT_IN.evidence
        else replace(codebook, evidence=given.evidence)
    )


def _entry_from(codebook: Codebook, kind: str, given: Mapping[str, Any]) -> Entry:
    fields: dict[str, Any] = {}
    for name, value in given.items():
        if not isinstance(value, _FIELDS.get(name, ())):
            raise InputError(f"“{name[:40]}” is not a field of [[{kind}]], or has the wrong type.")
        if isinstance(value, list):
            value = tuple(str(each).strip() for each in value)
        fields[name] = value.strip() if isinstance(value, str) else value
    entry = _same(codebook, kind, fields.get("code", ""), fields.get("name", "")) or Entry(
        "", "", ""
    )
    if "examples" in fields:
        quoted = {each.text: each for each in entry.examples if each.post}
        typed = (Example(text) for text in fields["examples"] if text not in quoted)
        fields["examples"] = (*typed, *quoted.values())
    return replace(entry, **fields)


def extended(codebook: Codebook, text: str) -> Codebook:
    source = tomllib.loads(text)
    if unknown := source.keys() - {*KINDS, "evidence"}:
        raise InputError(f"“{min(unknown)[:40]}” is not one of {', '.join(KINDS)} or evidence.")
    for kind in KINDS:
        listed = source.get(kind, [])
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise InputError(f"Each of the {kind} needs its own [[{kind}]] heading.")
        for given in listed:
            codebook = with_entry(codebook, kind, _entry_from(codebook, kind, given))
    return replace(codebook, evidence=str(source.get("evidence", codebook.evidence)))


def load_codebook(path: Path, base: Codebook = BUILT_IN) -> Codebook:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it passes the limit of {MAX_FILE_BYTES:,} bytes.")
        return next_version(base, extended(base, path.read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}.") from None
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path.name}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path.name}: it is not UTF-8 text.") from None


def _toml_lines(entry: Entry) -> Iterable[str]:
    for name in _FIELDS:
        value = getattr(entry, name)
        if name == "examples":
            value = [each.text for each in value if not each.post]
        if value:
            yield f"{name} = {_toml_value(value)}"


def _toml_value(value: object) -> str:
    """These JSON values are TOML too, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def to_toml(codebook: Codebook) -> str:
    """Without the examples that quote posts."""
    parts = [f"# Version {codebook.version}\nevidence = {_toml_value(codebook.evidence)}"]
    for kind in KINDS:
        parts += ["\n".join([f"[[{kind}]]", *_toml_lines(e)]) for e in getattr(codebook, kind)]
    return "\n\n".join(parts) + "\n"
