"""The same comparison, for each part of the posts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from trident_core.domain.errors import InputError
from trident_core.metrics.tally import Answers, Tally

MAX_SLICES = 1_000


def slices(
    reference: Answers, other: Answers, parts: Mapping[str, Iterable[str]]
) -> dict[str, Tally]:
    """`parts` has the names of the parts that each post is in. None with no shared post is kept."""
    members = defaultdict(list)
    for post in reference:
        for name in parts.get(post, ()):
            members[name].append(post)
    if len(members) > MAX_SLICES:
        raise InputError(f"That makes {len(members):,} slices, and the limit is {MAX_SLICES:,}.")
    tallies = {
        name: Tally({p: reference[p] for p in posts}, {p: other[p] for p in posts if p in other})
        for name, posts in sorted(members.items())
    }
    return {name: tally for name, tally in tallies.items() if tally.ids}
