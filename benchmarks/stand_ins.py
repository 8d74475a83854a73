"""The groups of held-out posts on which a model is judged, and its figures on them."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from model_checks import System

from trident_core.domain import cues
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record
from trident_core.domain.priority import priority_of
from trident_core.metrics.human import against_people, human_band
from trident_core.metrics.summary import summarise
from trident_core.metrics.tally import Answer, Tally

BURIED_POSTS, CALM_WORDS = 60, 250
SMALLEST_KIND = 10


@dataclass(frozen=True)
class StandIns:
    forum: list[Record]
    rated: list[Record]
    composite: list[Record]
    cases: list[Record]
    everyday: list[Record]
    feed: list[Record]

    @classmethod
    def of(cls, records: Sequence[Record]) -> "StandIns":
        def from_sets(*names: str) -> list[Record]:
            return [record for record in records if record.post.data_set in names]

        forum, invented = from_sets("sdd", "teen"), from_sets("invented")
        harmless = [r for r in from_sets("goemotions", "teen") if r.labels.timing is Timing.NONE]
        return cls(
            forum,
            [record for record in records if human_band(record.post) is not None],
            from_sets("patil", "sdcnl"),
            invented + _buried(invented, records),
            [r for r in from_sets("goemotions") if r.labels.level is Level.INDICATOR],
            harmless + random.Random(0).sample(from_sets("sdd"), len(harmless) // 9),
        )

    def sample(self, most: int) -> "StandIns":
        groups = (getattr(self, each.name) for each in fields(self))
        return StandIns(*(random.Random(0).sample(each, min(most, len(each))) for each in groups))


def _buried(invented: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """Invented statements, each between calm real posts that have no word of death."""
    rng, buried = random.Random(0), []
    real = (r for r in records if r.labels.timing is Timing.NONE and r.post.data_set != "invented")
    calm = [r.post.text for r in real if not cues.DEATH.search(r.post.text)]
    statements = [record for record in invented if record.labels.level]
    for record in rng.sample(statements, min(BURIED_POSTS, len(statements))):
        parts = [rng.choice(calm)]
        while len(" ".join(parts).split()) < CALM_WORDS:
            parts.append(rng.choice(calm))
        parts.insert(rng.randint(1, len(parts)), record.post.text)
        text, extra = "\n\n".join(parts), {"kind": "buried"}
        post = replace(record.post, id=f"buried-{record.post.id}", text=text, extra=extra)
        buried.append(Record(post, Labels(record.labels.level)))
    return buried


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part} of {whole})" if whole else "no such post"


def quality_rows(system: System, groups: StandIns) -> dict[str, str]:
    judged = (*groups.forum, *groups.rated, *groups.composite, *groups.cases, *groups.everyday)
    posts = {record.post.id: record.post for record in judged}
    answers = dict(zip(posts, system(list(posts.values())), strict=True))

    def level(record: Record) -> Level | None:
        return answers[record.post.id].labels.level

    queue = sorted(groups.forum, key=lambda record: -priority_of(answers[record.post.id]))
    places = [n / len(queue) for n, r in enumerate(queue) if r.labels.timing is Timing.NOW]
    f1, missed = against_people((record.post, level(record)) for record in groups.rated)
    gold = {record.post.id: Answer.of(record) for record in groups.composite}
    given = {post: Answer.of_prediction(answers[post], each.group) for post, each in gold.items()}
    scores = summarise(Tally(gold, given)).scores
    kinds = Counter(record.post.extra["kind"] for record in groups.cases)
    right = Counter(r.post.extra["kind"] for r in groups.cases if level(r) is r.labels.level)
    weakest = min(kinds, key=lambda kind: (kinds[kind] < SMALLEST_KIND, right[kind] / kinds[kind]))
    lowest = _share(right[weakest], kinds[weakest])
    alarms = sum(map(bool, map(level, groups.everyday)))
    return {
        "`now` posts in the first fifth of the queue": _share(
            sum(p < 0.2 for p in places), len(places)
        ),
        "`now` posts in its last half": _share(sum(p >= 0.5 for p in places), len(places)),
        "Rated 3 to 6, given as Indicator": _share(
            round((missed.value or 0) * missed.posts), missed.posts
        ),
        "Three-band F1 against people": str(f1),
        "Composite": "" if scores["composite"].value is None else str(scores["composite"]),
        "Factors": "" if scores["composite"].value is None else f"{scores['factor_f1'].value:.3f}",
        "The exact level on invented cases": _share(right.total(), kinds.total()),
        "On statements buried in a calm post": _share(right["buried"], kinds["buried"]),
        "On harmless twins": _share(right["twin"], kinds["twin"]),
        f"On the weakest kind of {SMALLEST_KIND} or more": f"{weakest}: {lowest}",
        "Everyday posts, given above Indicator": _share(alarms, len(groups.everyday)),
    }
