"""A post with all that is known of it."""

from dataclasses import dataclass, field, replace

from trident_core.domain.annotations import GOLD, Annotation
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.followups import Action
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Post
from trident_core.domain.standing import Annotations, Standing, stand


@dataclass(frozen=True, slots=True)
class Case:
    """One model's answer, every annotation and action ever made, and what stands of them."""

    key: int
    post: Post
    prediction: Prediction | None = None
    annotations: tuple[Annotation, ...] = ()
    actions: tuple[Action, ...] = ()
    history: Annotations = field(init=False, compare=False, repr=False)
    standing: Standing = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "history", Annotations(self.annotations))
        object.__setattr__(self, "standing", stand(self.history, self.actions))

    @property
    def suggested(self) -> Labels:
        return self.prediction.labels if self.prediction else Labels()

    @property
    def labels(self) -> Labels:
        """What people decided, and the model's suggestion for any layer that they left."""
        return self.standing.labels.over(self.suggested)

    @property
    def raised(self) -> Labels:
        """What a draft puts above that: a higher level, `now`, both or neither."""
        drafted, shown = self.standing.drafted, self.labels
        return Labels(
            drafted.level if (drafted.level or 0) > (shown.level or Level.INDICATOR) else None,
            timing=None if shown.timing is Timing.NOW else drafted.timing,
        )

    @property
    def gravest(self) -> Labels:
        """The labels with any such raise, which the model's `past` does not soften."""
        shown, raised, decided = self.labels, self.raised, self.standing.labels
        by_a_person = raised.level is not None or (decided.level and decided.timing is None)
        if by_a_person and shown.timing is Timing.PAST:
            shown = replace(shown, timing=None)
        return raised.over(shown)

    @property
    def raising_drafts(self) -> list[Annotation]:
        floor, urgent = self.labels.level or Level.INDICATOR, self.raised.timing is Timing.NOW
        return [
            each
            for each in self.standing.drafts
            if (each.labels.level or 0) > floor or (urgent and each.labels.timing is Timing.NOW)
        ]

    @property
    def in_view(self) -> list[Annotation]:
        """What a reviewer is shown of people's work, and so what their decision has seen."""
        standing = self.standing
        return [*standing.decisions, *standing.partial, *self.raising_drafts]

    @property
    def before_a_ruling(self) -> list[Annotation]:
        """That, and any replaced decision that is still in dispute."""
        return list({each.uid: each for each in (*self.in_view, *self.standing.differing)}.values())

    @property
    def sources(self) -> list[str]:
        return sorted({each.source for each in self.history.newest})

    @property
    def ruling(self) -> Annotation | None:
        """The ruling that is this post's gold, if one is."""
        gold = self.history.labels_of(GOLD)
        return gold if gold and gold.is_ruling else None

    def last_of(self, rater: str) -> Annotation | None:
        """Where the rater left off: a draft if there is one, or else their decision."""
        heads = self.history.heads_of(rater)
        return min(heads, key=lambda each: not each.status.unfinished, default=None)

    def seen_blind_by(self, rater: str) -> "Case":
        """The file's other columns go too: they can hold someone's rating."""
        return Case(
            self.key,
            replace(self.post, extra={}),
            None,
            tuple(each for each in self.annotations if each.source == rater or each.undoes),
            tuple(action for action in self.actions if action.by == rater or action.undoes),
        )
