"""Everything that turns members' scores into an answer. A bundle freezes one of these."""

from dataclasses import dataclass, field

from trident_core.domain.codebook import FACTORS, Level, Timing


@dataclass(frozen=True)
class Rescaling:
    """Maps a member's deployed log-odds, factor by factor, onto its out-of-fold ones."""

    scale: tuple[float, ...] = (1.0,) * len(FACTORS)
    shift: tuple[float, ...] = (0.0,) * len(FACTORS)

    def __post_init__(self) -> None:
        if not len(self.scale) == len(self.shift) == len(FACTORS):
            raise ValueError("a rescaling needs a scale and a shift for each factor")


@dataclass(frozen=True)
class Policy:
    """`miss_cost` is what giving a severe post as Indicator costs, where other errors cost 1."""

    level_weights: dict[str, float]
    taggers: tuple[str, ...]
    pool: dict[str, Rescaling]
    temperature: float = 1.0
    level_bias: tuple[float, ...] = (0.0,) * len(Level)
    miss_cost: float = 1.0
    word_threshold: float = 0.45
    span_confidence: float = 0.0
    votes: int = 1
    rules: tuple[str, ...] = ()
    empty_for_indicator: bool = True
    thresholds: tuple[float, ...] = field(default=(0.0,) * len(FACTORS))
    clause_reach: int = 0  # words that a phrase may grow by at each end, to read as a clause
    orientation_needs_distress: bool = False
    timing_weights: dict[str, float] = field(default_factory=dict)  # empty: timing is not assessed
    timing_temperature: float = 1.0
    timing_bias: tuple[float, ...] = (0.0,) * len(Timing)
    urgent_from: float = 0.5  # the chance of `now` from which that is the timing
    # These members are spared if the others put a higher level and `now` under `calm_below`.
    spared_when_calm: tuple[str, ...] = ()
    calm_below: float = 0.0

    def __post_init__(self) -> None:
        if len(self.thresholds) != len(FACTORS) or len(self.level_bias) != len(Level):
            raise ValueError("a policy needs a threshold for each factor and a bias for each level")
        if len(self.timing_bias) != len(Timing):
            raise ValueError("a policy needs a bias for each timing")
        for weights in filter(None, (self.level_weights, self.timing_weights)):
            if not weights.keys() - self.spared_when_calm:
                raise ValueError("a policy needs a member that reads every post")
        if not (self.level_weights and self.taggers and self.pool):
            raise ValueError("a policy needs members for the level, the evidence and the factors")
