"""Which of a file's annotations are new to a project, and what each of them had seen."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from trident_core.domain.annotations import GOLD, Annotation, Status, check_rater_name
from trident_core.domain.posts import Record
from trident_core.domain.standing import Annotations
from trident_core.exchange.ids import FROM_A_FILE
from trident_core.exchange.native import to_json
from trident_core.exchange.reviews import each_once


def admit(record: Record, rater: str | None, known: Sequence[Annotation]) -> list[Annotation]:
    """The annotations to append. A row's only labels are gold, or the named rater's."""
    offered = _offered(record, rater, known)
    admitted: list[Annotation] = []
    for each in sorted(offered, key=lambda each: each.is_ruling):
        if each.is_ruling and not each.uid and not each.seen:
            if any(a.is_ruling and _same(each, a) for a in known):
                continue
            # From an export with no ids. Its row shows what stood, and a later review is unsettled.
            settled = [a for a in record.annotations[1:] if not _older(each, a)]
            beside = [a for a in (*known, *admitted) if any(_same(a, b) for b in settled)]
            each = replace(each, seen=frozenset(a.uid for a in beside))
        if new := _as_new(record.post.id, each, [*known, *admitted]):
            admitted.append(replace(new, imported=new.uid.startswith(FROM_A_FILE)))
    return admitted


def _offered(record: Record, rater: str | None, known: Sequence[Annotation]) -> list[Annotation]:
    listed = each_once(record.annotations)
    gold = [each for each in listed if each.source == GOLD]
    people: list[Annotation] = []
    for each in listed:
        if each.source != GOLD and (each.labels.assessed or each.status.unfinished or each.note):
            name = each.rater or "unnamed"
            while not each.uid and not each.seen and any(a.rater == name for a in people):
                name += " (again)"  # a tool can give two annotations one user
            status = each.status if each.status.unfinished else Status.CONFIRMED
            people.append(replace(each, rater=check_rater_name(name), status=status))

    if record.labels.assessed:
        own = Annotation(rater or GOLD, record.labels, Status.CONFIRMED if rater else Status.GOLD)
        return [each for each in people + gold if each.source != own.source or each.uid] + [own]
    if len(people) == 1 and rater and rater != people[0].rater:
        return [replace(people[0], rater=rater, uid="", seen=frozenset(), restates=""), *gold]
    if len(people) != 1 or rater or gold or people[0].status is not Status.CONFIRMED:
        return people + gold
    # A project's own review, coming back to it, is no new gold.
    if not any(_same(people[0], a) or (people[0].uid and a.source == GOLD) for a in known):
        gold = [Annotation(GOLD, people[0].labels, Status.GOLD)]
    return people + gold


def _same(given: Annotation, other: Annotation) -> bool:
    if given.source != other.source or (given.source != GOLD and given.status != other.status):
        return False
    if given.status.unfinished and not (given.labels.assessed and other.labels.assessed):
        return given.note == other.note
    return given.labels == other.labels


def _as_new(post_id: str, given: Annotation, known: Sequence[Annotation]) -> Annotation | None:
    if not given.uid:
        linked = given if given.seen else _linked(given, known)
        if linked is None:
            return None
        # Named after its content, so that two copies of a project import it as one annotation.
        content = [post_id, given.source, given.status, given.labels.to_json(), given.note]
        digest = hashlib.sha256(to_json([*content, sorted(linked.seen)]).encode())
        given = replace(linked, uid=FROM_A_FILE + digest.hexdigest()[:32])
    return None if any(each.uid == given.uid for each in known) else given


def _linked(given: Annotation, known: Sequence[Annotation]) -> Annotation | None:
    """For an annotation that does not say what it had seen. None if it adds nothing."""
    own = [each for each in known if each.source == given.source]
    if not own:
        return given
    history = Annotations(known)
    latest = history.heads_of(given.source)
    heads = latest + history.finished_of(given.source)
    current = history.labels_of(given.source)
    if any(_same(given, each) for each in latest):
        return None
    if current and _same(given, current):
        return None
    been_here = [each for each in own if _same(given, each)]
    if been_here and any(each.is_ruling or not each.imported for each in heads):
        return None  # an old file must not undo work done since
    if given.source != GOLD:
        # A rater's file follows their earlier files, unless it is one of them or says it is older.
        heads = been_here or [a for a in heads if a.imported and not _older(given, a)]
    return replace(given, seen=frozenset(each.uid for each in heads))


def _older(given: Annotation, other: Annotation) -> bool:
    return bool(given.time and other.time and given.time < other.time)
