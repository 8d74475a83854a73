"""A training run, described in TOML."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from trident_core.domain.errors import InputError

Share = Annotated[float, Field(ge=0, lt=1)]
Paths = Annotated[
    tuple[Path, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given or ()),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DataRecipe(Section):
    """Shares of posts are one number, or a number for each value of the `source` column."""

    test: Share | dict[str, Share] = 0.15
    development: Share | dict[str, Share] = 0.15
    max_posts: int | None = Field(default=None, ge=20)
    max_words: int | None = Field(default=None, ge=5)
    mix: dict[str, Annotated[float, Field(ge=0)]] = {}
    invented: Paths = ()
    public: tuple[str, ...] = ()  # the sources whose posts the bundle may hold fingerprints of
    description: str = "Labelled posts supplied by whoever trained this bundle."

    def weight_of(self, source: str) -> float:
        """A source's weight in the realistic mix, on which a bundle is calibrated and reported."""
        return self.mix.get(source, self.mix.get("other", 1.0))


class Fitting(Section):
    """All that shapes a member's weights, and so keys its cached jobs."""

    kind: Literal["three_head", "classifier", "level_entailment", "tagger", "factor_entailment"]
    encoder: str
    layers: int | None = Field(default=None, ge=1)
    window: int = Field(default=192, ge=16, le=440)
    epochs: int = Field(default=3, ge=1)
    learning_rate: float = Field(default=1.2e-4, gt=0)
    head_learning_rate: float = Field(default=1e-3, gt=0)
    batch_tokens: int = Field(default=1400, ge=16)
    dropout: bool = False
    freeze_embeddings: bool = True
    frozen_layers: int = Field(default=0, ge=0)
    crop_words: tuple[int, int] | None = None
    indicator_share: float = Field(default=1.0, gt=0, le=1)
    uncued_share: float | None = Field(default=None, gt=0, le=1)
    severe_repeats: int = Field(default=1, ge=1)
    draws: dict[str, Annotated[float, Field(ge=0)]] = {}
    buried: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    timing_loss: float = Field(default=0.0, ge=0)
    factor_loss: float = Field(default=1.0, ge=0)
    human_loss: float = Field(default=0.0, ge=0)
    class_balanced: bool = False
    negatives: int = Field(default=23, ge=1)
    position_marker: bool = False


class MemberRecipe(Fitting):
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9-]*$")
    seeds: tuple[int, ...] = Field(default=(1,), min_length=1)
    folds: int = Field(default=1, ge=1, le=20)
    level_weight: float = Field(default=0.0, ge=0)
    timing_weight: float = Field(default=0.0, ge=0)
    gives_evidence: bool = False
    gives_factors: bool = False
    vector_layer: int | None = Field(default=None, ge=0)
    digest_words: int | None = Field(default=None, ge=10)
    invented: Paths = ()

    @model_validator(mode="after")
    def _roles_suit_kind(self) -> Self:
        roles = {
            "level_weight": (self.level_weight > 0, ("classifier", "level_entailment")),
            "timing_weight": (self.timing_weight > 0, ()),
            "vector_layer": (self.vector_layer is not None, ()),
            "gives_evidence": (self.gives_evidence, ("tagger",)),
            "gives_factors": (self.gives_factors, ("factor_entailment",)),
        }
        for role, (taken, kinds) in roles.items():
            if taken and self.kind not in (*kinds, "three_head"):
                raise ValueError(f"a {self.kind} member cannot have {role}")
        if not any(taken for taken, _ in roles.values()):
            raise ValueError(f"member {self.name} needs one of {', '.join(roles)}")
        if bool(self.timing_weight) != bool(self.timing_loss):
            raise ValueError("timing_weight and timing_loss go together")
        whole_post = self.gives_evidence or self.gives_factors or self.vector_layer is not None
        if self.digest_words and whole_post:
            raise ValueError("a member that reads a digest gives only the level and timing")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError(f"member {self.name} repeats a seed")
        return self

    @property
    def fitting(self) -> Fitting:
        return Fitting(**self.model_dump(include=set(Fitting.model_fields)))


class DecisionRecipe(Section):
    rules: tuple[Literal["completed act", "urgency", "preparation"], ...] = ()
    miss_cost: float = Field(default=1.0, ge=1)
    urgent_from: float = Field(default=0.5, gt=0, lt=1)
    calm_below: Share = 0.0
    span_confidence: float | None = Field(default=None, gt=0, lt=1)
    clause_reach: int = Field(default=0, ge=0)
    votes: int = Field(default=1, ge=1)
    thresholds: Literal["each", "shrunk"] = "shrunk"
    rescale: bool = True
    neutral_identity: bool = False
    orientation_needs_distress: bool = False
    router: str | None = None


class Recipe(Section):
    name: str = Field(pattern=r"^[A-Za-z0-9][\w.-]*$")
    seed: int = 1
    data: DataRecipe = DataRecipe()
    decision: DecisionRecipe = DecisionRecipe()
    members: tuple[MemberRecipe, ...]
    known_failures: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, source: dict[str, Any]) -> dict[str, Any]:
        source = dict(source)
        if defaults := source.pop("defaults", None):
            try:
                source["members"] = [defaults | member for member in source.get("members", ())]
            except TypeError:
                raise ValueError("defaults and each member must be tables") from None
        return source

    @model_validator(mode="after")
    def _members_make_a_system(self) -> Self:
        members = self.members
        if len({member.name for member in members}) < len(members):
            raise ValueError("two members have the same name")
        if not any(member.level_weight and not member.digest_words for member in members):
            raise ValueError("no member that reads the whole post has a level_weight")
        timed = [member for member in members if member.timing_weight]
        if timed and all(member.digest_words for member in timed):
            raise ValueError("no member that reads the whole post has a timing_weight")
        voters = sum(len(m.seeds) * m.folds for m in members if m.gives_evidence)
        if voters < self.decision.votes:
            raise ValueError(f"votes is {self.decision.votes}, but {voters} models give evidence")
        if len({member.folds for member in members if member.gives_factors}) != 1:
            raise ValueError("at least one member must give factors, all with the same folds")
        if any(m.digest_words for m in members) and not any(
            m.kind == "three_head" and m.gives_evidence for m in members
        ):
            raise ValueError("a digest needs a three_head member that gives evidence")
        return self

    def without_timing(self) -> Self:
        untimed = {"timing_loss": 0.0, "timing_weight": 0.0}
        members = tuple(member.model_copy(update=untimed) for member in self.members)
        return self.model_copy(update={"members": members})

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        parts: list[DataRecipe | MemberRecipe] = [self.data, *self.members]
        data, *members = (
            part.model_copy(update={"invented": tuple(map(change, part.invented))})
            for part in parts
        )
        return self.model_copy(update={"data": data, "members": tuple(members)})


def load_recipe(path: Path) -> Recipe:
    """Reads and checks a recipe. `invented` is relative to the recipe's folder."""
    try:
        source = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        recipe = Recipe.model_validate(source)
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}.") from None
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'recipe'}: {fault['msg']}"
            for fault in error.errors()
        )
        raise InputError(f"{path.name}: {faults}.") from None
    except ValueError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    return recipe.with_paths(lambda invented: path.parent / invented)
