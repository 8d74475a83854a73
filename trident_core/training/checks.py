"""Reads and checks the labelled posts before any time is spent on them."""

from collections import Counter
from collections.abc import Sequence

from trident_core.domain.codebook import FACTORS, Level, Timing
from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.domain.text import counted
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import Purpose
from trident_core.training.recipe import Recipe
from trident_core.training.splits import Split, near_copies

MIN_POSTS = 20
STARVED_BELOW = 20
MIN_TIMED_POSTS = 10


def labelled_posts(sources: Sequence[Input]) -> tuple[list[Record], int]:
    """The posts that have text and a level, and how many do not."""
    by_id: dict[str, Record] = {}
    for source in sources:
        for post_id, given in source.by_id(Purpose.EVERYTHING).items():
            record = Record(given.post, given.answer)
            if by_id.setdefault(post_id, record) != record:
                raise InputError(
                    f"{source.name}: an earlier file has another post or other labels under the "
                    f"id {post_id}. Give each post its own id."
                )
    records, files = list(by_id.values()), ", ".join(source.name for source in sources)
    usable = [r for r in records if r.labels.level is not None and r.post.text.strip()]
    if len(usable) < MIN_POSTS:
        raise InputError(
            f"{files}: {len(usable)} posts have text and a level, and training needs {MIN_POSTS}."
        )
    if len({record.labels.level for record in usable}) < 2:
        raise InputError(f"{files}: every post has the same level.")
    if not any(span.placed for record in usable for span in record.labels.evidence or ()):
        raise InputError(f"{files}: no post has evidence that can be found in its text.")
    if not any(record.labels.factors for record in usable):
        raise InputError(f"{files}: no post has a factor.")
    return usable, len(records) - len(usable)


def can_teach_timing(records: Sequence[Record]) -> bool:
    """A head that has seen no emergency would call every post calm."""
    counts = Counter(record.labels.timing for record in records)
    return min(counts[Timing.NOW], counts[Timing.CURRENT], counts[Timing.NONE]) >= MIN_TIMED_POSTS


def leaks(sides: Sequence[Sequence[Record]]) -> int:
    """Authors, and pairs of near-copies, that stand on more than one side."""
    placed = [(index, record) for index, side in enumerate(sides) for record in side]
    sides_of_author = Counter(group for group, _ in {(r.post.group, i) for i, r in placed})
    copies = near_copies([record for _, record in placed])
    crossing = sum(placed[a][0] != placed[b][0] for a, b in copies)
    return crossing + sum(count > 1 for count in sides_of_author.values())


def check_split(split: Split, recipe: Recipe) -> list[str]:
    """Refuses a split that cannot work, and reports on one that can."""
    sides = {"train": split.train, "development": split.development, "test": split.test}
    for name, side in sides.items():
        if not side:
            raise InputError(
                f"The {name} split is empty. The data needs more authors, or the recipe's shares "
                "do not name its sources."
            )
        if not any(recipe.data.weight_of(record.post.data_set) for record in side):
            raise InputError(f"The recipe's mix gives no weight to any post of the {name} split.")
    lines = [
        f"{name}: {counted(len(side), 'post')} by {len({r.post.group for r in side}):,} authors"
        for name, side in sides.items()
    ]
    leaked = 0
    for folds in sorted({member.folds for member in recipe.members}):
        held = [split.fold(i, folds)[1] for i in range(folds)] if folds > 1 else [split.train]
        if not all(held):
            raise InputError(f"There are too few training authors for {folds} folds.")
        leaked += leaks([*held, split.development, split.test])
    if leaked:
        raise InputError(f"{leaked} authors or near-copies cross the splits or folds.")
    lines.append("Leaks between splits and folds (authors, near-copies): 0")

    labels = [record.labels for record in split.train]
    phrases = [span for each in labels for span in each.evidence or ()]
    lines.append(f"Unplaced phrases: {sum(not s.placed for s in phrases):,} of {len(phrases):,}")
    counts = Counter(name for each in labels for name in each.factors or ())
    counts.update(each.level.label for each in labels if each.level is not None)
    names = (*(level.label for level in Level), *FACTORS)
    starved = [f"{name} ({counts[name]})" for name in names if counts[name] < STARVED_BELOW]
    lines.append(
        f"Labels with under {STARVED_BELOW} training posts: {', '.join(starved) or 'none'}"
    )
    return lines
