"""Notices rows of one file that share an id."""

from trident_core.domain.posts import Record
from trident_core.exchange.account import Account, Heading
from trident_core.exchange.rows import RowError

# Where every row is written out anyway, memory matters more than naming the last repeat.
MAX_REMEMBERED = 100_000
_PARTS = ("other text", "another author", "another time", "other labels")


class Repeats:
    """With `distinct`, a row that differs from an earlier one of its id is refused."""

    def __init__(self, account: Account, distinct: bool, versions: bool) -> None:
        self._account, self._distinct, self._versions = account, distinct, versions
        self._seen: dict[str, tuple[str, tuple[int, ...]]] = {}

    def check(self, place: str, record: Record) -> None:
        post, labels = record.post, record.answer
        said = labels.level, labels.timing, labels.evidence, labels.factors, *labels.scales.items()
        marks = tuple(map(hash, (post.text, post.author, post.time, said)))
        key = f"{post.id} {marks[0]}" if self._versions else post.id
        if key not in self._seen:
            if self._distinct or len(self._seen) < MAX_REMEMBERED:
                self._seen[key] = place, marks
            return
        earlier, theirs = self._seen[key]
        differences = [part for part, a, b in zip(_PARTS, marks, theirs, strict=True) if a != b]
        if not differences:
            self._account.note(Heading.DUPLICATES, f"{place} repeats {earlier}")
        elif not self._distinct:
            self._account.note(Heading.SHARED_IDS, f"{place} with {earlier}")
        else:
            mend = "Keep one of them, or put each rater's rows in a file of their own"
            if differences != ["other labels"]:
                mend = "Choose another id column, or none (--column id=NAME or --column id=)"
            raise RowError(f"{earlier} has the same id, with {' and '.join(differences)}. {mend}")
