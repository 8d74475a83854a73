"""The labels that can be learnt."""

from collections.abc import Sequence
from dataclasses import dataclass

from trident_core.adapting.teaching import Teaching
from trident_core.decision.heads import Layer
from trident_core.domain.codebook import FACTOR_INDEX, Codebook, Entry, Level, Timing, name_key
from trident_core.domain.errors import InputError
from trident_core.metrics.tally import Answer

BUILT_IN_FACTORS = "built-in factors"


@dataclass(frozen=True)
class Target:
    """One head's label. `entry` is that of a site's own factor or scale."""

    layer: Layer
    name: str
    entry: Entry | None = None

    @property
    def values(self) -> tuple[str, ...]:
        return self.entry.values if self.entry else ()

    @property
    def size(self) -> int:
        """How many answers there are."""
        fixed = {Layer.LEVEL: len(Level), Layer.TIMING: len(Timing), Layer.FACTORS: 2}
        return fixed.get(self.layer, len(self.values))

    def given(self, answer: Answer) -> int | None:
        """The place of the answer, with 1 for a factor that is present. None if not assessed."""
        if self.layer is Layer.SCALES:
            value = answer.labels.scales.get(self.name)
            return self.values.index(value) if value in self.values else None
        is_factor = self.layer is Layer.FACTORS
        found = answer.has(self.name) if is_factor else getattr(answer.labels, self.layer)
        return None if found is None else int(found)

    def counts(self, taught: Sequence[Teaching]) -> list[int]:
        given = [self.given(each.answer) for each in taught]
        return [given.count(place) for place in range(self.size)]


Subjects = dict[str, tuple[Target, ...]]


def subjects_of(codebook: Codebook, only: Sequence[str] = ()) -> Subjects:
    """What is proved, and taken or left, as one: each label, but the built-in factors together."""
    built_in = tuple(
        Target(Layer.FACTORS, e.name) for e in codebook.shown_factors if e.name in FACTOR_INDEX
    )
    own = [Target(Layer.FACTORS, e.name, e) for e in codebook.own_factors if not e.hidden]
    own += [Target(Layer.SCALES, e.name, e) for e in codebook.shown_scales]
    subjects: Subjects = {
        **{layer.value: (Target(layer, layer.value),) for layer in (Layer.LEVEL, Layer.TIMING)},
        BUILT_IN_FACTORS: built_in,
        **{target.name: (target,) for target in own},
    }
    if not only:
        return subjects
    choices = subjects | {target.name: (target,) for target in built_in}
    names = {name_key(name): name for name in choices} | {"factors": BUILT_IN_FACTORS}
    names |= {name_key(e.code): e.name for e in codebook.shown_factors + codebook.shown_scales}
    for typed in only:
        if name_key(typed) not in names:
            raise InputError(
                f"“{typed}” is not level, timing, factors, or a factor or scale in the codebook. "
                "A site's own label needs --codebook FILE."
            )
    wanted = {names[name_key(typed)] for typed in only}
    return {name: targets for name, targets in choices.items() if name in wanted}
