"""The choices of a project's last import, for the next file of its kind."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from trident_core.domain.codebook import name_key
from trident_core.exchange.account import UNREAD_WORDS, Account, Heading
from trident_core.exchange.choices import choices_from_json, choices_to_json
from trident_core.exchange.inputs import Input
from trident_core.exchange.preview import preview
from trident_core.exchange.rows import ReadOptions
from trident_core.project.store import Project


def _kind(given: Input) -> str:
    return Path(given.name).suffix.lower()


def _shape(project: Project, account: Account) -> str:
    """A digest, since a column can be named after a post, and settings outlive an erasure."""
    names = chain(*account.columns.values(), account.names.get(Heading.KEPT, ()))
    return project.digest("columns", *sorted(map(name_key, names)))


def _left(project: Project, account: Account) -> set[str]:
    return {project.digest("left", h, n) for h in UNREAD_WORDS for n in account.names.get(h, ())}


def leaves_something_new(project: Project, account: Account) -> bool:
    """Words of a kind that no person has agreed to leave unread."""
    return not _left(project, account) <= project.settings.agreed_to_leave


def remember_choices(project: Project, given: Input, account: Account) -> None:
    """Not the sheets, which can be named after their day, nor that a title was left out."""
    columns = {role: n for role, n in given.options.columns.items() if n or role != "title"}
    saved = choices_to_json(replace(given.options, columns=columns, sheets=(), new_versions=False))
    settings, kind = project.settings, _kind(given)
    project.change_settings(
        reading=settings.reading | {kind: saved},
        read_shapes=settings.read_shapes | {kind: _shape(project, account)},
        agreed_to_leave=settings.agreed_to_leave | _left(project, account),
        reads_authors=account.has_author_column,
    )


def with_remembered_choices(project: Project, given: Input) -> Input:
    """All of them for a file with the same columns. Any other gets only those that name its own."""
    afresh = ReadOptions(codebook=project.codebook)
    saved = project.settings.reading.get(_kind(given))
    if not saved:
        return given.using(afresh)

    last = replace(choices_from_json(saved), codebook=project.codebook)
    # These would garble a file that does not need them, and give no error.
    if last.encoding and not preview(given.using(replace(last, encoding=None))).fault:
        last = replace(last, encoding=None)
    if not last.header and not preview(given.using(replace(last, header=True, columns={}))).fault:
        last = replace(last, header=True, columns={})
    shape = _shape(project, preview(given.using(last)).account)
    if shape == project.settings.read_shapes.get(_kind(given)):
        return given.using(last)
    named = {role: column for role, column in last.columns.items() if column}
    part = replace(afresh, columns=named, records=last.records, label_map=last.label_map)
    seen = preview(given.using(part))
    found = {role: column for role, column in named.items() if role in seen.roles}
    return given.using(replace(part, columns=found, records=last.records if seen.cells else ()))
