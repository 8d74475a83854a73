"""A bundle is a folder: a manifest, ONNX files, tokenizers and a model card. Never a pickle."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic_core import to_json

from trident_core.decision.heads import Head
from trident_core.decision.policy import Policy
from trident_core.decision.rules import RULES
from trident_core.domain.assets import asset_path
from trident_core.domain.codebook import BUILT_IN, FACTORS, Codebook, Entry
from trident_core.domain.errors import BundleError
from trident_core.domain.site_codebook import next_version, with_entry

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CARD = "MODEL_CARD.md"
RELIABLE_F1 = 0.5

Kind = Literal["three_head", "classifier", "level_entailment", "tagger", "factor_entailment"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class MemberSpec(BaseModel):
    """One member. Its `files`, one for each seed and fold, are averaged, or vote on evidence."""

    name: str
    kind: Kind
    files: tuple[FileName, ...] = Field(min_length=1)
    tokenizer: FileName
    window: int = Field(ge=16)
    digest_words: int | None = None
    position_marker: bool = False
    gives_timing: bool = False
    vector_layer: int | None = None


class OperatingPoint(BaseModel):
    """What a second look at Indicator posts from this chance of a higher level would give."""

    name: str
    cut: float
    posts: int
    higher_posts: int
    higher_missed: int
    severe_posts: int
    severe_missed: int
    flagged: int


class Measured(BaseModel):
    """Figures on authors that nothing was trained or fitted on."""

    summary: dict[str, Any] = {}
    against_people: dict[str, Any] = {}
    factor_f1: dict[str, float | None] = {}
    operating_points: tuple[OperatingPoint, ...] = ()
    by_source: dict[str, dict[str, Any]] = {}


class Adaptation(BaseModel, frozen=True):
    """What a site's labels added to the bundle with the id `base`. It holds no post's text.

    `entries` are the site's own factors and scales. `factor_f1` is None where it is unproven.
    """

    base: str
    heads: tuple[Head, ...] = ()
    entries: tuple[Entry, ...] = ()
    factor_f1: dict[str, float | None] = {}
    card: str = Field(default="", repr=False)


class Manifest(BaseModel):
    """With `shipped_weights`, the members' files are those of the bundle that ships."""

    format_version: int = FORMAT_VERSION
    name: str
    codebook: str = BUILT_IN.fingerprint
    members: tuple[MemberSpec, ...]
    policy: Policy
    neutral_identity: bool = False
    hashes: dict[FileName, str]
    provenance: dict[str, Any] = {}
    measured: Measured = Measured()
    adaptation: Adaptation | None = None
    shipped_weights: bool = False

    @property
    def encoder(self) -> str | None:
        """The member that gives vectors."""
        return next((m.name for m in self.members if m.vector_layer is not None), None)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        policy = self.policy
        if {*policy.level_weights, *policy.taggers, *policy.pool} - {m.name for m in self.members}:
            raise ValueError("the policy names a member that is not there")
        if set(policy.timing_weights) - {m.name for m in self.members if m.gives_timing}:
            raise ValueError("the policy takes timing from a member that gives none")
        if {name for m in self.members for name in (*m.files, m.tokenizer)} - set(self.hashes):
            raise ValueError("a member's file has no hash")
        if set(policy.rules) - set(RULES):
            raise ValueError("the policy names an unknown rule")
        if self.adaptation and self.adaptation.heads and self.encoder is None:
            raise ValueError("a site's heads need a member that gives vectors")
        return self


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @cached_property
    def id(self) -> str:
        """Changes whenever answers could, so that old predictions are kept apart."""
        if not self.heads:
            return self.base_id
        digest = hashlib.sha256(to_json(self.heads)).hexdigest()
        return f"{self.base_id}-site-{digest[:8]}"

    @cached_property
    def base_id(self) -> str:
        """The id without a site's heads, under which posts' features are kept."""
        decisive = self.manifest.model_dump(
            mode="json",
            include={"members", "policy", "neutral_identity", "hashes"},
            exclude_defaults=True,
        )
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()
        return f"{self.manifest.name}-{digest[:8]}"

    @property
    def weights_folder(self) -> Path:
        return asset_path("model") if self.manifest.shipped_weights else self.folder

    @property
    def adaptation(self) -> Adaptation:
        return self.manifest.adaptation or Adaptation(base=self.base_id)

    @property
    def heads(self) -> tuple[Head, ...]:
        return self.adaptation.heads

    @cached_property
    def codebook(self) -> Codebook:
        """The built-in one, with the site's factors and scales that this model gives."""
        codebook = BUILT_IN
        for entry in self.adaptation.entries:
            codebook = with_entry(codebook, "scales" if entry.values else "factors", entry)
        return next_version(BUILT_IN, codebook)

    def adapted(self, adaptation: Adaptation) -> "Bundle":
        return Bundle(self.folder, self.manifest.model_copy(update={"adaptation": adaptation}))

    @property
    def less_reliable_factors(self) -> frozenset[str]:
        measured = self.manifest.measured.factor_f1 | self.adaptation.factor_f1
        return frozenset(name for name, f1 in measured.items() if (f1 or 0) < RELIABLE_F1)

    def card(self) -> str:
        if self.adaptation.card:
            return self.adaptation.card
        path = self.folder / CARD
        return path.read_text("utf-8", "replace") if path.is_file() else "This model has no card."

    def verify(self) -> None:
        for name, expected in self.manifest.hashes.items():
            path = self.weights_folder / name
            if not path.is_file() or file_hash(path) != expected:
                if self.manifest.shipped_weights:
                    raise BundleError(
                        f"The model in {self.folder} was adapted from {self.base_id}, which is "
                        "not the model in this install. Adapt it again."
                    )
                fault = "does not match its hash" if path.is_file() else "is missing"
                raise BundleError(f"The model in {self.folder} is damaged: {name} {fault}.")


def open_bundle(folder: Path | None = None, codebook: Codebook = BUILT_IN) -> Bundle:
    """Reads the manifest of a bundle, by default the one that ships. `verify` reads the rest."""
    folder = folder or asset_path("model")
    damaged = f"The model in {folder} is damaged: {MANIFEST}"
    try:
        source = json.loads((folder / MANIFEST).read_bytes())
        version = source["format_version"]
        if version > FORMAT_VERSION:
            raise BundleError(f"The model in {folder} needs a newer release (format {version}).")
        manifest = Manifest.model_validate(source)
    except OSError as error:
        raise BundleError(
            f"{folder} is not a model bundle ({MANIFEST}: {error.strerror})."
        ) from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise BundleError(
            f"{damaged}, {'.'.join(map(str, fault['loc']))}: {fault['msg']}."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise BundleError(f"{damaged} cannot be read.") from None
    if manifest.codebook != BUILT_IN.fingerprint:
        raise BundleError(f"The model in {folder} was trained for another codebook.")
    if not set(FACTORS) <= set(codebook.factor_names):
        raise BundleError(f"The model in {folder} gives factors that this codebook lacks.")
    return Bundle(folder, manifest)
