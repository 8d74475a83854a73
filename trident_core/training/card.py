"""Writes a bundle's model card from its manifest."""

from typing import Any

from trident_core.domain.codebook import Level, Timing
from trident_core.inference.bundle import RELIABLE_F1, Manifest
from trident_core.metrics.figures import Figure
from trident_core.metrics.summary import RESAMPLES, SCORE_TITLES
from trident_core.metrics.tables import markdown_table
from trident_core.training.recipe import Recipe


def _shown(figure: dict[str, Any]) -> str:
    return "undefined" if figure["value"] is None else str(Figure(**figure))


def _headline_rows(manifest: Manifest) -> list[list[str]]:
    summary, people = manifest.measured.summary, manifest.measured.against_people

    def figure(name: str) -> str:
        return _shown(
            {"value": summary[name], "posts": 0, "interval": summary["intervals"].get(name)}
        )

    rows = [[title, figure(name)] for name, title in SCORE_TITLES.items()]
    rows.append(["Share of Behavior and Attempt posts given as Indicator", figure("under_calls")])
    rows.append(["Expected calibration error of the level (10 bins)", figure("calibration_error")])
    if rated := people["weighted_f1"]["posts"]:
        severe = people["missed"]["posts"]
        rows += [
            [
                f"Three-band weighted F1 against people's ratings ({rated} posts)",
                _shown(people["weighted_f1"]),
            ],
            [
                f"Share of the {severe} posts that people rated 3 to 6 given as Indicator",
                _shown(people["missed"]),
            ],
        ]
    return rows


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _found(confusion: list[list[int]], timing: Timing) -> str:
    total = sum(confusion[timing])
    return f"{confusion[timing][timing]} of {total}" if total else ""


def _timing_section(manifest: Manifest) -> list[str]:
    timing = manifest.measured.summary["timing"]
    if not timing["posts"]:
        return []
    order, confusion = list(reversed(Timing)), timing["confusion"]
    rows = [[a.label, *(str(confusion[a][b]) for b in order)] for a in order]
    return [
        "### Timing",
        f"A post is urgent from a {manifest.policy.urgent_from:.0%} chance of `now`. Weighted "
        f"F1 is {_number(manifest.measured.summary['timing_f1'])}, and the expected calibration "
        f"error (10 bins) is {_number(timing['calibration_error'])}. Rows are the labels, "
        "and columns the model.",
        markdown_table(["", *(each.label for each in order)], rows),
    ]


def _source_section(manifest: Manifest, recipe: Recipe) -> list[str]:
    rows = []
    for source, figures in manifest.measured.by_source.items():
        levels, timings = figures["confusion"], figures["timing"]["confusion"]
        severe, calm = levels[Level.BEHAVIOR :], levels[Level.INDICATOR]
        rows.append(
            [
                source or "(none)",
                f"{recipe.data.weight_of(source):g}",
                str(figures["posts"]),
                *(_number(figures[name]) for name in ("risk_f1", "evidence_f1", "timing_f1")),
                f"{sum(row[0] for row in severe)} of {sum(map(sum, severe))}",
                f"{sum(calm[1:])} of {sum(calm)}",
                _found(timings, Timing.NOW),
                _found(timings, Timing.PAST),
            ]
        )
    header = ["Source", "Weight", "Posts", "Risk", "Evidence", "Timing"]
    header += ["Severe, given Indicator", "Indicator, given more", "`now` found", "`past` found"]
    note = (
        "Calibration weighs each source as shown. The figures above leave out those that weigh 0."
    )
    return ["### Each source", note, markdown_table(header, rows)] if rows else []


def model_card(manifest: Manifest, recipe: Recipe) -> str:
    summary, posts = manifest.measured.summary, manifest.provenance["posts"]
    members = [
        [m.name, m.kind.replace("_", " "), m.encoder, str(len(m.seeds) * m.folds)]
        for m in recipe.members
    ]
    classes = [
        [row["name"], str(row["support"]), *(_shown(row[n]) for n in ("precision", "recall", "f1"))]
        for row in summary["classes"]
    ]
    points = [
        [
            p.name,
            f"{p.flagged} of {p.posts}",
            f"{p.severe_missed} of {p.severe_posts}",
            f"{p.higher_missed} of {p.higher_posts}",
        ]
        for p in manifest.measured.operating_points
    ]
    failures = recipe.known_failures or ("None has been looked for beyond the figures above.",)
    sections = [
        f"# Model card: {manifest.name}",
        "For an English post, this model suggests a risk level, the phrases behind it and "
        "psychosocial factors, and if it has learnt timing, how soon a person should look. "
        "**It is not clinically validated and gives no diagnosis.** "
        "A person decides, and Indicator does not mean safe.",
        "## Data",
        recipe.data.description.strip(),
        f"Split by author, with near-copies on one side: {posts['train']:,} posts to train, "
        f"{posts['development']:,} to calibrate and {posts['test']:,} to test.",
        "## Members",
        markdown_table(["Member", "Kind", "Encoder", "Models"], members),
        "## Measured",
        f"On {summary['posts']:,} test posts, whose authors nothing was trained or fitted on, with "
        "the files that ship and no router. Posts left out as not scored: "
        f"{summary['only_gold']}. "
        f"Brackets are 95% intervals from {RESAMPLES} resamples of authors.",
        markdown_table(["Figure", "Value"], _headline_rows(manifest)),
        *_timing_section(manifest),
        *_source_section(manifest, recipe),
        "### Each level and factor",
        f"The app marks a factor with an F1 under {RELIABLE_F1} as less reliable.",
        markdown_table(["Label", "Posts", "Precision", "Recall", "F1"], classes),
        "### Second look",
        "A post is flagged if it is given a level above Indicator, is urgent, is not scored, or is "
        "marked for a second look. The test posts hold far more risk than an ordinary feed.",
        markdown_table(
            ["Sensitivity", "Flagged", "Behavior or Attempt missed", "Ideation or higher missed"],
            points,
        ),
        "## Known failures",
        "\n".join(f"- {failure}" for failure in failures),
    ]
    return "\n\n".join(sections) + "\n"
