"""Switches each stage off in turn, from a run's stored scores. Needs no torch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trident_core.decision.policy import Policy
from trident_core.domain.errors import InputError
from trident_core.metrics.paired import PairedResult, compare_paired
from trident_core.metrics.summary import SCORE_TITLES
from trident_core.metrics.tables import Table
from trident_core.metrics.tally import SCORE_NAMES, Answers, Tally, scores_of
from trident_core.training.calibration import HeldOut, calibrate, factor_logits, unfitted_policy
from trident_core.training.recipe import DecisionRecipe, Recipe
from trident_core.training.stored import gold_answers, load_scores, predicted_answers

AUDIT = "audit.json"
_VERDICT = ("Paired gain", "Wins", "Holds", "Ties", "False alarms", "95% interval")


@dataclass(frozen=True)
class Variant:
    stage: str
    metric: str
    policy: Policy
    decision: DecisionRecipe


def work_folder_of(bundle: Path) -> Path:
    return bundle.resolve().with_name(f"{bundle.resolve().name}.work")


def _variants(recipe: Recipe) -> Iterator[Variant]:
    policy, decision = unfitted_policy(recipe), recipe.decision
    for name in policy.level_weights:
        if rest := {other: w for other, w in policy.level_weights.items() if other != name}:
            without = replace(policy, level_weights=rest, spared_when_calm=())
            yield Variant(f"Level member {name}", "risk_f1", without, decision)
    if policy.spared_when_calm:
        always = replace(policy, spared_when_calm=())
        yield Variant("Sparing calm posts the digest", "risk_f1", always, decision)
    if policy.miss_cost > 1:
        yield Variant("Cost of a miss", "risk_f1", replace(policy, miss_cost=1.0), decision)
    for name in policy.rules:
        rules = tuple(rule for rule in policy.rules if rule != name)
        yield Variant(f"Rule: {name}", "risk_f1", replace(policy, rules=rules), decision)
    for name in policy.taggers:
        if taggers := tuple(other for other in policy.taggers if other != name):
            yield Variant(
                f"Tagger {name}", "evidence_f1", replace(policy, taggers=taggers), decision
            )
    if policy.votes > 1:
        yield Variant("Evidence vote", "evidence_f1", replace(policy, votes=1), decision)
    always = replace(policy, empty_for_indicator=False)
    yield Variant("Empty evidence for Indicator", "evidence_f1", always, decision)
    for name in policy.pool:
        if pool := {other: each for other, each in policy.pool.items() if other != name}:
            yield Variant(
                f"Factor member {name}", "factor_f1", replace(policy, pool=pool), decision
            )
    if decision.rescale and any(m.gives_factors and m.folds > 1 for m in recipe.members):
        unrepaired = decision.model_copy(update={"rescale": False})
        yield Variant("Deployment-consistent rescaling", "factor_f1", policy, unrepaired)


def _row(stage: str, result: PairedResult) -> list[str]:
    return [
        stage,
        SCORE_TITLES[result.metric],
        f"{result.score_b:.3f}",
        f"{result.score_a:.3f}",
        f"{result.mean_difference:+.4f} ± {result.spread:.4f}",
        f"{result.win_rate:.0%}",
        "yes" if result.holds else "no",
        f"{result.tie_rate:.0%}",
        f"{result.false_alarm_rate:.0%}",
        result.shown_interval,
    ]


def _spreads(held_out: HeldOut, policy: Policy) -> Table:
    rows = []
    for name in policy.pool:
        folded = factor_logits(held_out.out_of_fold, name).std(0)
        deployed = factor_logits(held_out.development, name).std(0)
        ratio = np.mean(deployed / np.maximum(folded, 1e-9))
        rows.append([name, f"{folded.mean():.3f}", f"{deployed.mean():.3f}", f"{ratio:.2f}"])
    header = ["Member", "Out of fold", "Deployed", "Ratio"]
    return Table("Spread of log-odds (standard deviation, averaged over factors)", header, rows)


def ablate(work: Path, split: str = "test") -> list[Table]:
    """Every variant is calibrated afresh on held-out scores, then scored on `split`."""
    try:
        audit = json.loads((work / AUDIT).read_bytes())
        scores = {name: load_scores(work / file) for name, file in audit["files"].items()}
    except OSError:
        raise InputError(
            f"{work} holds no finished run. Give its work folder with --work."
        ) from None
    recipe = Recipe.model_validate(audit["recipe"])
    held_out = HeldOut(scores["development"], scores["out_of_fold"])
    posts = [each for each in scores[split] if recipe.data.weight_of(each.record.post.data_set)]
    unfitted = unfitted_policy(recipe)
    policy = calibrate(unfitted, recipe, held_out)
    gold, whole = gold_answers(posts), predicted_answers(posts, policy)

    def answers(start: Policy, decision: DecisionRecipe) -> Answers:
        changed = recipe.model_copy(update={"decision": decision})
        return predicted_answers(posts, calibrate(start, changed, held_out))

    def compared(stage: str, metric: str, without: Answers, with_it: Answers) -> list[str]:
        return _row(stage, compare_paired(gold, without, with_it, metric=metric))

    rows = []
    for variant in _variants(recipe):
        without = answers(variant.policy, variant.decision)
        rows.append(compared(variant.stage, variant.metric, without, whole))
    if "attempts" in audit and split == "test":
        routed = predicted_answers(posts, policy, frozenset(audit["attempts"]))
        rows.append(compared("Attempt routing (off by default)", "risk_f1", whole, routed))

    totals = scores_of(Tally(gold, whole).counts_by_author().sum(0))
    tables = [
        Table(
            f"The whole system, on {len(posts)} {split} posts",
            [SCORE_TITLES[name] for name in SCORE_NAMES],
            [[f"{value:.3f}" for value in totals]],
        ),
        Table("Each stage", ["Stage", "Score", "With", "Without", *_VERDICT], rows),
    ]
    if held_out.out_of_fold:
        tables.append(_spreads(held_out, policy))
    if len(policy.pool) > 1:
        alone = {
            name: answers(replace(unfitted, pool={name: rescaling}), recipe.decision)
            for name, rescaling in unfitted.pool.items()
        }
        first = next(iter(alone))
        rows = [compared(n, "factor_f1", alone[first], alone[n]) for n in alone if n != first]
        header = ["Member", "Score", "Alone", first, *_VERDICT]
        tables.append(Table("Each factor member alone, against the first", header, rows))
    return tables
