"""A user's reading choices as JSON, so that a site makes them once."""

from collections.abc import Mapping
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from trident_core.domain.errors import InputError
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
