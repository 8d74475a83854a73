"""What came of learning: the tables that a person reads, and the adaptation with its card."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trident_core.adapting.learning import Learner, Trial, Verdict
from trident_core.adapting.proof import FOLDS, Check
from trident_core.adapting.teaching import ONLY_CONFIRMED, Labelled
from trident_core.decision.heads import Layer
from trident_core.domain.codebook import Level
from trident_core.domain.posts import now
from trident_core.domain.text import counted
from trident_core.inference.bundle import Adaptation, Bundle
from trident_core.metrics.tables import Table, markdown_table

METHOD = (
    f"F1 is by {FOLDS}-fold cross-validation over authors. “Wins” is the paired test of trident "
    "compare. “Before” is the unadapted model or, for a label of your own, a fixed guess."
)
_MISSES = ("Severe, given as less", "Severe, given as Indicator", "Urgent, not given as now")
_BASE_CARD = "\n\n---\n\nThe card of the model that it started from follows.\n\n"


@dataclass(frozen=True)
class Outcome:
    """`taught` has the ids of the posts that a kept head learnt from.

    On `only_confirmed` of them, a person changed nothing that was suggested.
    """

    trials: Sequence[Trial]
    adaptation: Adaptation
    taught: frozenset[str]
    only_confirmed: int = 0

    @property
    def changed(self) -> bool:
        return any(trial.verdict.kept for trial in self.trials)

    @property
    def advice(self) -> str:
        sentences = {
            Verdict.BETTER: "Recommended for {}: the gain holds.",
            Verdict.UNPROVEN: "Not yet proven for {}: more labels will tell.",
            Verdict.MISSES_MORE: "Refused for {}: it would miss more severe or urgent posts, "
            "so that part is left out.",
        }
        parts = [] if self.changed else ["Not recommended: the model stays as it is."]
        for verdict, sentence in sentences.items():
            if names := [trial.name for trial in self.trials if trial.verdict is verdict]:
                parts.append(sentence.format(", ".join(names)))
        return " ".join(parts)

    @property
    def cautions(self) -> list[str]:
        few = [t.name for t in self.trials if t.verdict is Verdict.TOO_FEW and not t.wanted]
        kept = {trial.targets[0].layer for trial in self.trials if trial.verdict.kept}
        said = {
            f"On {self.only_confirmed:,} of {counted(len(self.taught), 'post')}, a person only "
            "confirmed the suggestion. Those weigh half, and flatter the model that made "
            "them.": self.only_confirmed,
            f"To learn {', '.join(few)}, it needs posts by {FOLDS} authors, and two different "
            "answers on three posts each.": few,
            "No level or timing changes, so no more severe or urgent posts are missed.": kept
            and kept.isdisjoint((Layer.LEVEL, Layer.TIMING)),
        }
        return [sentence for sentence, applies in said.items() if applies]

    @property
    def wish(self) -> str:
        own = (trial for trial in self.trials if trial.targets[0].entry and trial.wanted)
        wishes = [f"{counted(trial.wanted, 'more example')} of {trial.name}" for trial in own]
        return f"It would like {', '.join(wishes)}." if wishes else "More labels would still help."

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self._gains(), self._misses()) if table.rows]

    def _gains(self) -> Table:
        rows = []
        for trial in self.trials:
            figures, gain = ["", "", ""], trial.gain
            if gain:
                figures = [f"{gain.before:.2f}", f"{gain.after:.2f}", f"{gain.win_rate:.0%}"]
            wanted = f"{trial.wanted:,} more" if trial.wanted else ""
            rows.append([trial.name, f"{trial.posts:,}", *figures, wanted, _result(trial)])
        header = ["Label", "Posts", "F1 before", "After", "Wins", "Wanted", "Result"]
        return Table("Before and after", header, rows)

    def _misses(self) -> Table:
        rows = [
            [f"{trial.name}{'' if trial.verdict.kept else ' (left out)'}", posts, *_changes(check)]
            for trial in self.trials
            for posts, check in (("Yours", trial.on_site), ("Invented", trial.on_invented))
            if check and trial.verdict is not Verdict.NO_GAIN
        ]
        return Table("Posts missed, before → after", ["Label", "Posts", *_MISSES], rows)


def _changes(check: Check) -> list[str]:
    counts = zip(check.before, check.after, check.most, strict=True)
    return [f"{before} → {after} of {most}" for before, after, most in counts]


def _result(trial: Trial) -> str:
    if trial.verdict.kept and (floor := trial.heads[0].floor):
        held = f"{Level(floor).label}+" if trial.heads[0].layer is Layer.LEVEL else "now"
        return f"{trial.verdict.value}; never lowers {held}"
    return trial.verdict.value


def outcome_of(
    bundle: Bundle, learner: Learner, trials: Sequence[Trial], labelled: Sequence[Labelled]
) -> Outcome:
    kept, earlier = [trial for trial in trials if trial.verdict.kept], bundle.adaptation
    taught = [
        each for each in labelled if any(t.targets[0].given(each.answer) is not None for t in kept)
    ]
    confirmed = sum(max(each.weights.values()) <= ONLY_CONFIRMED for each in taught)
    outcome = Outcome(trials, earlier, frozenset(each.post for each in taught), confirmed)
    if not kept:
        return outcome
    entries, factor_f1 = {entry.name: entry for entry in earlier.entries}, dict(earlier.factor_f1)
    for trial in kept:
        if own := trial.targets[0].entry:
            entries[own.name] = replace(own, boundaries="", close_calls=(), examples=())
            proven = trial.gain if trial.verdict is Verdict.BETTER else None
            factor_f1[own.name] = round(proven.after, 3) if proven else None
    adaptation = Adaptation(
        base=bundle.base_id,
        heads=tuple(learner.heads.values()),
        entries=tuple(entries.values()),
        factor_f1=factor_f1,
        card=_card(bundle, outcome, taught),
    )
    return replace(outcome, adaptation=adaptation)


def _card(bundle: Bundle, outcome: Outcome, taught: Sequence[Labelled]) -> str:
    fresh = {head.name for trial in outcome.trials if trial.verdict.kept for head in trial.heads}
    carried = [head.name for head in bundle.heads if head.name not in fresh]
    authors = len({each.answer.group for each in taught})
    parts = [
        f"# Model card: {bundle.base_id}, adapted to a site",
        "**It is not clinically validated and gives no diagnosis.** A person decides, and "
        "Indicator does not mean safe.",
        "## What it was fitted on",
        f"On {now():%Y-%m-%d}, small linear heads were fitted on the site's labels for "
        f"{counted(len(taught), 'post')} by {counted(authors, 'author')}, and on the codebook's "
        f"definitions and examples. In {outcome.only_confirmed:,} of those posts a person only "
        "confirmed the suggestion, which weighs half. The encoder and the evidence tagger are "
        "unchanged. The bundle holds no post's text.",
        *([f"Kept from the earlier model {bundle.id}: {', '.join(carried)}."] if carried else []),
        "## Measured",
        f"{outcome.advice} {METHOD} The invented posts are model-written and model-labelled.",
        *(f"### {t.title}\n\n{markdown_table(t.header, t.rows)}" for t in outcome.tables),
    ]
    return "\n\n".join(parts) + _BASE_CARD + bundle.card().split(_BASE_CARD)[-1]
