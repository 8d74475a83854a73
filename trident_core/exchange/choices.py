"""A user's reading choices as JSON, so that a site makes them once."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from trident_core.domain.errors import InputError
from trident_core.domain.files import replacing, why_denied
from trident_core.exchange.rows import ReadOptions

# The codebook belongs to the project.
_CHOICES: dict[str, TypeAdapter[Any]] = {
    name: TypeAdapter(kind)
    for name, kind in get_type_hints(ReadOptions).items()
    if name != "codebook"
}


def choices_to_json(options: ReadOptions) -> dict[str, Any]:
    """Only what the user changed, so that the rest is still guessed."""
    guessed = ReadOptions()
    return {
        name: kind.dump_python(getattr(options, name), mode="json")
        for name, kind in _CHOICES.items()
        if getattr(options, name) != getattr(guessed, name)
    }


def choices_from_json(saved: Mapping[str, Any]) -> ReadOptions:
    chosen = {}
    for name, value in saved.items():
        try:
            chosen[name] = _CHOICES[name].validate_python(value)
        except (KeyError, ValidationError):
            raise InputError(
                f"The saved choice “{name[:40]}” is not one that can be used."
            ) from None
    return ReadOptions(**chosen)


def save_choices(options: ReadOptions, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(choices_to_json(options), indent=1) + "\n", "utf-8")


def load_choices(path: Path, over: ReadOptions) -> ReadOptions:
    """The saved choices, except where `over` makes others."""
    try:
        saved = json.loads(path.read_bytes())
        for name, value in choices_to_json(over).items():
            saved[name] = saved.get(name, {}) | value if isinstance(value, dict) else value
        return replace(choices_from_json(saved), codebook=over.codebook)
    except OSError as error:
        raise InputError(f"{path.name}: {why_denied(error)}.") from None
    except (AttributeError, RecursionError, TypeError, ValueError):
        raise InputError(f"{path.name} does not hold saved choices.") from None
