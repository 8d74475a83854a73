"""A site's own factors, scales and wording, in projects, files and figures."""

import json
from dataclasses import replace

import pytest
from sklearn import metrics

from tests.helpers import add, exported, read, read_lines, write_lines
from trident_core.domain.codebook import BUILT_IN, Example, Level
from trident_core.domain.errors import InputError
from trident_core.domain.evidence_rules import broken_rules
from trident_core.domain.labels import Labels, Span
from trident_core.domain.site_codebook import extended, load_codebook, to_toml, with_entry
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.writing import write_records
from trident_core.project.codebooks import change_codebook, codebook_versions
from trident_core.project.erasure import erase_posts
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import import_posts
from trident_core.project.packets import merge_packet, split_into_packets
from trident_core.project.sources import answers_from, find_source
from trident_core.project.store import Project
from trident_core.review.intents import AddFactor, Confirm, SetLevel, SetScale
from trident_core.review.session import ReviewSession

SITE = """
[[factors]]
code = "PET"
name = "pets"
definition = "The writer cares for an animal."
protective = true

[[factors]]
code = "hop"
boundaries = "Not a passing grumble."

[[scales]]
code = "CSS"
name = "Columbia"
definition = "The Columbia scale."
values = [0, 1, 2, 3, 4, 5, 6]
ordered = true
"""
ROW = {"id": "a", "text": "The cat and I.", "level": "Ideation", "factors": ["pets"], "css": 3}


@pytest.fixture
def site(tmp_path):
    (path := tmp_path / "site.toml").write_text(SITE, "utf-8")
    return path


def label(project, key, who, *intents):
    session = ReviewSession(project, who)
    for intent in (SetLevel(Level.IDEATION), *intents, Confirm(True)):
        session.perform(key, intent)


def test_a_file_adds_entries_and_rewords_only_what_it_gives(site):
    codebook = load_codebook(site)
    before, after = (each.entries["hopelessness"] for each in (BUILT_IN, codebook))
    assert (after.definition, after.boundaries) == (before.definition, "Not a passing grumble.")
    assert (codebook.version, codebook.own_factors[0].name) == (2, "pets")
    assert extended(codebook, to_toml(codebook)) == codebook


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[levels]]\nname = "Fifth"\ndefinition = "x"', "four levels stay"),
        ('[[factors]]\ncode = "HOP"\nname = "despair"', "Labels hold that name"),
        ('[[factors]]\ncode = "X"\nname = "Hopelessness"\ndefinition = "x"', "in use"),
        ('[[factors]]\ncode = "X"\nname = "a; b"\ndefinition = "x"', "no ;"),
        ('[[factors]]\ncode = "X"\nname = "x"', "needs a code, a name and a definition"),
        ('[[factors]]\ncode = "HOP"\ndefiniton = "x"', "definiton"),
        ('[[scales]]\ncode = "S"\nname = "s1"\ndefinition = "x"\nvalues = [1]', "2 to 20"),
        ("factors = 3", "heading"),
        ("[[factors", "line 1|end of document"),
    ],
)
def test_a_faulty_codebook_names_its_cause(site, text, cause):
    site.write_text(text, "utf-8")
    with pytest.raises(InputError, match=f"site.toml.*({cause})"):
        load_codebook(site)


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet", "label-studio", "doccano"]
)
def test_own_labels_survive_a_round_trip(site, tmp_path, name):
    codebook = load_codebook(site)
    (record,) = read(write_lines(tmp_path / "in.jsonl", [ROW]), codebook=codebook)
    path = tmp_path / {"label-studio": "a.json", "doccano": "a.jsonl"}.get(name, name)
    write_records(lambda: [record], path, None if "." in name else name, codebook)
    (back,) = read(path, codebook=codebook)
    assert (back.answer.factors, back.answer.scales) == (("pets",), {"Columbia": "3"})


def test_a_scale_can_take_the_column_that_would_be_the_levels(site, tmp_path):
    (path := tmp_path / "a.csv").write_text("text,Label\nwords,4.0\nmore,\n")
    rows = read(path, codebook=load_codebook(site), columns={"css": "label"})
    assert [(r.labels.level, r.labels.scales) for r in rows] == [
        (None, {"Columbia": "4"}),
        (None, {}),
    ]


def test_a_value_outside_a_scale_is_refused_until_it_is_mapped(site, tmp_path):
    path, codebook = write_lines(tmp_path / "a.jsonl", [ROW | {"css": "high"}]), load_codebook(site)
    with pytest.raises(InputError, match="Columbia: high"):
        read(path, codebook=codebook)
    (record,) = read(path, codebook=codebook, label_map={"high": "Columbia: 6"})
    assert record.labels.scales == {"Columbia": "6"}


def test_a_users_own_column_called_scales_still_travels(tmp_path):
    (record,) = read(write_lines(tmp_path / "a.jsonl", [{"text": "x", "scales": {"phq": 9}}]))
    write_records(lambda: [record], tmp_path / "b.jsonl")
    assert read_lines(tmp_path / "b.jsonl")[0]["scales"] == {"phq": 9}


def test_a_project_needs_the_flag_once(site, trident, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIDENT_PASSPHRASE", f"x'{'ab' * 32}'")
    project, out = tmp_path / "p.trident", tmp_path / "gold.jsonl"
    for name, flags in (("a", ("--codebook", site)), ("b", ())):
        rows = write_lines(tmp_path / "in.jsonl", [ROW | {"id": name}])
        assert trident("import", project, rows, *flags)[0] == 0
    trident("export", project, "--labels", "gold", "-o", out)
    assert [(r["factors"], r["scales"]) for r in read_lines(out)] == [
        (["pets"], {"Columbia": "3"})
    ] * 2


def test_a_refused_import_leaves_the_codebook_as_it_was(project, site, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [ROW | {"level": "dire"}])
    with pytest.raises(InputError):
        import_posts(project, Input.of_file(path, ReadOptions(codebook=load_codebook(site))), "Ana")
    assert codebook_versions(project) == [BUILT_IN]


def test_a_label_made_before_a_factor_existed_does_not_say_that_it_is_absent(project, site):
    add(project, [{"id": "early", "text": "one"}, {"id": "late", "text": "two"}])
    label(project, 1, "Ana")
    change_codebook(project, load_codebook(site), "Lead")
    label(project, 2, "Ana")
    answers = answers_from(project, find_source(project, "Ana"))
    assert [answers[post].has("pets") for post in ("early", "late")] == [None, False]
    assert [row.get("codebook_version") for row in exported(project).values()] == [None, 2]


def test_the_codebook_travels_in_a_packet_and_its_labels_come_back(project, site, tmp_path):
    add(project, [{"id": "a", "text": "one"}])
    change_codebook(project, load_codebook(site), "Lead")
    (path,) = split_into_packets(project, [1], ["Ana"], 0, tmp_path, "words", "Lead")
    with Project(path, "words") as packet:
        label(packet, 1, "Ana", AddFactor("pets"), SetScale("Columbia", "2"))
    merge_packet(project, path, "words", "Lead")
    export(project, ExportRequest(tmp_path / "out.csv"), "Lead")
    before = exported(project)
    import_posts(project, Input.of_file(tmp_path / "out.csv"), "Lead")
    assert exported(project) == before and before["a"]["scales"] == {"Columbia": "2"}


def test_an_erasure_takes_a_posts_example_out_of_every_version(project, site):
    add(project, [{"id": "a", "author": "ash", "text": "a quince"}])
    entry = replace(BUILT_IN.levels[1], examples=(Example("a quince", "a"), Example("invented")))
    change_codebook(project, with_entry(BUILT_IN, "levels", entry), "Lead")
    change_codebook(project, load_codebook(site, project.codebook), "Lead")
    erase_posts(project, [1], "Lead")
    assert [len(each.levels[1].examples) for each in codebook_versions(project)] == [1, 1, 0]
    assert b"quince" not in project.path.read_bytes()


def test_own_labels_get_their_own_figures_and_leave_the_composite_alone(site, trident, tmp_path):
    def side(name, pets, ratings):
        rows = [
            ROW | {"id": str(n), "factors": ["hopelessness", *["pets"] * has], "css": rating}
            for n, (has, rating) in enumerate(zip(pets, ratings, strict=True))
        ]
        return write_lines(tmp_path / name, rows)

    pets, ratings = ([1, 1, 0, 0], [1, 0, 0, 1]), ([0, 1, 3, 3], [0, 3, 3, 3])
    files = [
        side(name, *given)
        for name, *given in zip(("g.jsonl", "p.jsonl"), pets, ratings, strict=True)
    ]
    found = json.loads(trident("evaluate", *files, "--codebook", site, "--json")[1])
    expected = {
        "pets": metrics.f1_score(*pets),
        "Columbia": metrics.f1_score(*ratings, average="weighted"),
    }
    assert found["own_labels"] == pytest.approx(expected)
    assert (found["factor_f1"], found["factor_f1_used"]) == (pytest.approx(1 / 24), 1)


def test_a_factor_that_the_model_does_not_know_is_not_scored(site, trident, tmp_path):
    gold = write_lines(tmp_path / "gold.jsonl", [ROW])
    trident("score", gold, "-o", tmp_path / "scored.jsonl")
    files = gold, tmp_path / "scored.jsonl"
    assert json.loads(trident("evaluate", *files, "--codebook", site, "--json")[1])[
        "own_labels"
    ] == {"pets": None, "Columbia": None}


@pytest.mark.parametrize(
    ("level", "phrases", "broken"),
    [
        (0, [], 0),
        (1, ["two words"], 0),
        (0, ["two words"], 1),
        (2, [], 1),
        (1, ["one"], 1),
        (1, [f"{n} words" for n in range(4)], 1),
    ],
)
def test_the_rules_for_evidence(level, phrases, broken):
    assert len(broken_rules(Labels(Level(level), tuple(map(Span, phrases))))) == broken
