"""Sets, rounds, blind packets, gold from agreement, and figures fit to publish."""

import json
import random
from collections import Counter
from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sqlalchemy import func, select

from tests.core.test_metrics import columns, rater
from tests.helpers import act, add, decide, labels, read_lines, rule, suggest, write_lines
from trident_core.domain.annotations import Annotation
from trident_core.domain.codebook import BUILT_IN, FACTORS, Level
from trident_core.domain.errors import InputError
from trident_core.domain.fingerprints import fingerprint
from trident_core.domain.labels import Labels
from trident_core.domain.site_codebook import with_entry
from trident_core.metrics import tables
from trident_core.metrics.agreement import measure_agreement
from trident_core.metrics.chance import Resampler
from trident_core.metrics.summary import summarise
from trident_core.metrics.tally import Answer, Tally, factor_matrix
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.lessons import Role
from trident_core.project.packets import merge_packet
from trident_core.project.sources import find_source, list_sources
from trident_core.project.storage import schema
from trident_core.project.store import Project
from trident_core.reports.table_files import as_cells, as_latex
from trident_core.review.intents import Adjudicate, Confirm, MarkUnsure, SetLevel
from trident_core.review.queue import QueueFilter
from trident_core.review.session import ReviewSession
from trident_core.study import comparison
from trident_core.study.consensus import Consensus, Rule, verdict_of
from trident_core.study.groups import Kind, Way, draw_set, find_group
from trident_core.study.rounds import Plan, deal_round, list_packets
from trident_core.study.sampling import draw
from trident_core.study.votes import Scope, questions_in, votes_in

KEY = f"x'{'ab' * 32}'"  # raw, which spares SQLCipher its slow derivation
TEXT = "I really wish I was dead today"


def posts(project, count, **fields):
    start = len(project.all_keys())
    add(
        project,
        [
            {"id": f"p{n}", "text": f"Post {n}.", **fields}
            for n in range(start + 1, start + count + 1)
        ],
    )


def deal(project, name, keys, people=("Ana",), **plan):
    return deal_round(project, Plan(name, keys, people, **plan), project.path.parent, KEY, "Lead")


def work(project, path, level, *intents):
    with Project(path, KEY) as packet:
        session = ReviewSession(packet, packet.settings.assignee)
        for key in packet.all_keys():
            for intent in (SetLevel(Level[level.upper()]), *intents, Confirm()):
                session.perform(key, intent)
    merge_packet(project, path, KEY, "Lead")


def levels(project, scope):
    return {
        who: {key: a.labels.level for key, a in given.items()}
        for who, given in votes_in(project, scope).items()
    }


def gold_rows(project, version="gold"):
    path = project.path.with_name("gold.jsonl")
    export(project, ExportRequest(path, labels=find_source(project, version)), "Lead")
    return {row["id"]: row for row in read_lines(path)}


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40), st.integers(0, 9), st.data())
def test_a_draw_is_in_proportion_whatever_the_order(values, seed, data):
    strata, size = dict(enumerate(values)), data.draw(st.integers(1, len(values)))
    drawn = draw(strata, size, seed)
    assert sorted(drawn) == sorted(draw(dict(reversed(strata.items())), size, seed))
    assert len(set(drawn)) == size
    got = Counter(strata[post] for post in drawn)
    assert all(abs(got[v] - size * n / len(values)) < 1 for v, n in Counter(values).items())


def test_the_sample_command_is_repeatable_and_keeps_the_files_order(trident, tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl",
        [{"id": f"{n:02}", "text": f"t{n}", "wave": n % 4 > 0} for n in range(40)],
    )

    def sample(*flags):
        status, _, fault = trident("sample", path, "-o", tmp_path / "b.jsonl", *flags)
        return read_lines(tmp_path / "b.jsonl") if status == 0 else fault

    first, again, other = (sample("-n", 8, "--seed", seed, "--by", "Wave") for seed in (1, 1, 2))
    assert first == again != other and first == sorted(first, key=lambda row: row["id"])
    assert sum(row["wave"] for row in first) == 6
    assert "41 posts cannot" in sample("-n", 41) and "nonesuch" in sample(
        "-n", 1, "--by", "nonesuch"
    )


def test_sets_by_level_and_from_unused_posts(project):
    posts(project, 6, level="Indicator")
    posts(project, 3, level="Attempt")
    draw_set(project, "First", 3, 0, "Lead", Way.BY_COLUMN, "level")
    draw_set(project, "Rest", 6, 0, "Lead", unused_only=True)
    first, rest = (find_group(project, Kind.SET, name).posts() for name in ("first", "rest"))
    assert sum(key > 6 for key in first) == 1 and sorted(first + rest) == project.all_keys()


def test_a_second_round_has_its_own_labels_and_a_person_counts_once(project):
    posts(project, 1)
    for name, level in (("One", "Attempt"), ("Two", "Ideation")):
        work(project, *deal(project, name, [1]), level)
    rounds = [Scope(find_group(project, Kind.ROUND, name)) for name in ("One", "Two")]
    assert [levels(project, scope) for scope in (*rounds, Scope())] == [
        {"Ana": {1: n}} for n in (3, 1, 1)
    ]


def test_a_blind_packet_holds_no_answer_and_cannot_get_one(project):
    posts(project, 2, level="Attempt", rating="six")
    suggest(project, 1, "Attempt")
    decide(project, 1, "Ben", "Attempt")
    act(project, 1, "Ben", "escalated", "an attempt")
    (path,) = deal(project, "One", [1], checks=1)
    with Project(path, KEY) as packet:
        session = ReviewSession(packet, packet.settings.assignee)
        session.use_model(None)
        held = (
            schema.predictions,
            schema.annotations,
            schema.actions,
            schema.lessons,
            schema.members,
        )
        with packet.reading() as db:
            assert [db.scalar(select(func.count()).select_from(table)) for table in held] == [0] * 5
        assert [post.extra for post in packet.posts([1, 2]).values()] == [{}, {}]
        assert not session.scoring.running
        with pytest.raises(InputError, match="blind"):
            session.set_blind(False)


def test_checks_are_marked_at_the_merge_and_no_lesson_or_check_counts(project):
    posts(project, 1)
    posts(project, 3, level="Ideation")
    right, wrong = deal(project, "One", [1], ["Ana", "Ben"], practice=1, checks=2)
    with Project(right, KEY) as packet:
        session = ReviewSession(packet, "Ana [One]")
        assert list(session.lessons) == session.queue(QueueFilter()).tolist()[:1]
    work(project, right, "Ideation")
    work(project, wrong, "Attempt")
    assert {p.person: (p.marks, p.done, p.posts) for p in list_packets(project)} == {
        "Ana": ("2 of 2", 3, 3),
        "Ben": ("0 of 2", 3, 3),
    }
    assert levels(project, Scope()) == {"Ana": {1: 1}, "Ben": {1: 3}}
    (practice,) = find_group(project, Kind.ROUND, "One").posts(Role.PRACTICE)
    assert project.case(practice).standing.decision is None


def test_a_ruling_goes_back_once_and_its_post_is_never_a_task_again(project):
    posts(project, 2)
    work(project, *deal(project, "One", [1, 2]), "Attempt")
    rule(project, 1, "Ideation")
    for name in ("Two", "Three"):
        deal(project, name, [1, 2], rulings=True)
    roles = [find_group(project, Kind.ROUND, name).roles for name in ("Two", "Three")]
    assert roles == [{1: Role.RULING, 2: Role.TASK}, {2: Role.TASK}]


def test_a_round_that_fails_leaves_no_packet_or_record(project):
    posts(project, 1)
    (project.path.parent / "plain - One - Ben.trident").touch()
    with pytest.raises(Exception, match="exists already"):
        deal(project, "One", [1], ["Ana", "Ben"])
    assert (list_packets(project), list(project.path.parent.glob("*Ana*"))) == ([], [])


def test_a_question_reaches_the_lead_until_it_is_ruled_on(project):
    posts(project, 1)
    work(project, *deal(project, "One", [1]), "Ideation", MarkUnsure(True))
    assert questions_in(project, Scope()) == [1]
    rule(project, 1, "Ideation")
    assert questions_in(project, Scope()) == []


def test_a_suggestion_seen_in_an_earlier_sitting_is_remembered_in_a_packet(project):
    posts(project, 2)
    suggest(project, 1, "Attempt")
    earlier = ReviewSession(project, "ana")
    earlier.case(1)
    earlier.shift.save_shown()
    work(project, *deal(project, "One", [1, 2]), "Ideation")
    assert levels(project, Scope(blind_only=True)) == {"ana": {2: 1}}


@pytest.mark.parametrize(
    ("given", "results"),
    [("11", "111"), ("112", "-11"), ("1", "--1"), ("12", "---"), ("1122", "---"), ("123", "---")],
)
def test_each_rule_on_the_level(given, results):
    votes = [Annotation(str(n), Labels(Level(int(level)))) for n, level in enumerate(given)]
    found = (verdict_of(each, votes, BUILT_IN).labels.level for each in Rule)
    assert "".join("-" if level is None else str(level.value) for level in found) == results


def test_layers_are_settled_apart():
    given = [
        labels("Ideation", TEXT, "wish I was dead", FACTORS[:2]),
        labels("Ideation", TEXT, "I really wish I was dead", FACTORS[1:3]),
        labels("Ideation", TEXT, "today", FACTORS[:2]),
    ]
    votes = [Annotation(str(n), each) for n, each in enumerate(given)]
    assert verdict_of(Rule.UNANIMOUS, votes, BUILT_IN).labels == Labels(Level.IDEATION)
    assert verdict_of(Rule.MAJORITY, votes, BUILT_IN).labels == given[0]


@pytest.fixture
def rated(project):
    posts(project, 3)
    for who, said in {"Ana": "123", "Ben": "123", "Cy": "131"}.items():
        for key, level in enumerate(said, 1):
            add(
                project,
                [{"id": f"p{key}", "text": f"Post {key}.", "level": Level(int(level)).label}],
                rater=who,
            )
    rule(project, 3, "Indicator")
    return project


def test_gold_from_a_majority_says_how_and_leaves_rulings(rated):
    Consensus(rated, Scope()).make_gold(Rule.MAJORITY, "Lead")
    assert [(row["level"], row["gold_from"]) for row in gold_rows(rated).values()] == [
        ("Ideation", "From raters: level 3 of 3"),
        ("Behavior", "From raters: level 2 of 3"),
        ("Indicator", "Adjudicated: by Lead"),
    ]
    assert rated.case(2).standing.labels.level is Level.ATTEMPT


def test_a_stricter_rule_withdraws_gold_and_the_earlier_version_keeps_it(rated):
    changed = [
        Consensus(rated, Scope()).make_gold(each, "Lead")
        for each in (Rule.MAJORITY, Rule.MAJORITY, Rule.UNANIMOUS)
    ]
    assert changed == [2, 0, 1]
    assert (list(gold_rows(rated)), list(gold_rows(rated, "gold@2"))) == (
        ["p1", "p3"],
        ["p1", "p2", "p3"],
    )


def test_the_gold_command_prints_its_counts(rated, trident):
    rated.close()
    status, printed, _ = trident("gold", rated.path, "--from", "unanimous")
    assert status == 0 and "| Level | 1 | 2 | 2 |" in printed and "changed on 1 post" in printed


def test_a_sittings_rulings_are_one_named_version(project):
    posts(project, 3, level="Ideation")
    session = ReviewSession(project, "Lead")
    for key, session.shift.gold_version in enumerate(("Monday", "Monday", "Tuesday"), 1):
        session.perform(key, Adjudicate(labels("Attempt"), "reread"))
    titles = [each.title for each in list_sources(project) if each.until][:2]
    assert titles == ["Gold, version 3 (Tuesday)", "Gold, version 2 (Monday)"]
    assert [row["level"] for row in gold_rows(project, "gold@2").values()] == [
        "Attempt",
        "Attempt",
        "Ideation",
    ]


def test_slices_come_worst_first_and_training_posts_are_named(project):
    posts(project, 2, level="Attempt", wave="good")
    posts(project, 1, level="Attempt", wave="bad")
    for key, level in enumerate(("Attempt", "Attempt", "Indicator"), 1):
        suggest(project, key, level)
    training = comparison.ModelTraining({"sure": {fingerprint("POST  1")}}, "sure")
    sources = (find_source(project, name) for name in ("gold", "model"))
    compared = comparison.compare_sources(project, *sources, training=training)
    sliced = comparison.slice_comparison(project, compared, "wave")
    assert (tables.worst_first(sliced), compared.trained_on) == (["bad", "good"], {"p1"})


def test_slices_by_length(project):
    for words in (24, 25, 300):
        posts(project, 1, level="Attempt", text="word " * words)
    gold = find_source(project, "gold")
    sliced = comparison.slice_comparison(
        project, comparison.compare_sources(project, gold, gold), "length"
    )
    assert {name: each.tally.ids for name, each in sliced.items()} == {
        "Under 25 words": ["p1"],
        "25 to 99 words": ["p2"],
        "300 words or more": ["p3"],
    }


def test_evaluate_by_a_column_equals_evaluating_each_part(trident, tmp_path):
    def file(name, seed, wave=None):
        rng = random.Random(seed)
        rows = [
            {"id": str(n), "text": "x", "level": rng.choice(list(Level)).label, "wave": n % 2}
            for n in range(30)
        ]
        return write_lines(tmp_path / name, [row for row in rows if wave in (None, row["wave"])])

    given = file("given.jsonl", 1)
    whole = json.loads(
        trident("evaluate", file("gold.jsonl", 0), given, "--by", "wave", "--json")[1]
    )
    part = json.loads(trident("evaluate", file("odd.jsonl", 0, 1), given, "--json")[1])
    assert (list(whole["slices"]), whole["slices"]["1"]["risk_f1"]) == (["0", "1"], part["risk_f1"])


@pytest.mark.parametrize("seed", range(3))
def test_the_new_figures_equal_the_libraries(seed):
    first, second = rater(0, 0), rater(seed + 1, 0.4)
    sides = columns(first, second)
    codes = [[int(each.level) for each in side] for side in sides]
    used = [factor_matrix(side)[:, :20] for side in sides]
    assert summarise(Tally(first, second)).factor_f1_used.value == pytest.approx(
        metrics.f1_score(*used, average="macro")
    )
    agreed = measure_agreement({"a": first, "b": second}).pairs[0].level_percent
    assert agreed.value == pytest.approx(metrics.accuracy_score(*codes))
    nominal = Resampler(list(first)).alpha(np.array(codes), 4, ordinal=False)
    assert nominal.value == pytest.approx(krippendorff.alpha(codes, level_of_measurement="nominal"))


def test_evidence_agreement_without_the_posts_that_both_left_empty():
    calm = {str(n): Answer(labels("Indicator"), str(n)) for n in range(9)}
    a, b = (
        calm | {"x": Answer(labels("Ideation", TEXT, words), "x")} for words in ("today", "really")
    )
    pair = measure_agreement({"a": a, "b": b}).pairs[0]
    assert (pair.evidence_f1.value, pair.evidence_f1_marked.value) == (pytest.approx(0.9), 0)


def test_the_intervals_of_kappa_and_alpha_hold():
    rng, covered = np.random.default_rng(0), []
    draws = Resampler([str(n) for n in range(100)])
    for _ in range(100):  # each copies the truth with a chance of 0.8, so both figures are 0.64
        table = np.where(
            rng.random((2, 100)) < 0.8, rng.integers(4, size=100), rng.integers(4, size=(2, 100))
        )
        figures = draws.kappa(*table, 4), draws.alpha(table, 4)
        covered.append([each.interval[0] <= 0.64 <= each.interval[1] for each in figures])
    assert np.mean(covered, 0).min() >= 0.88


@pytest.mark.parametrize("size", [40, 100])
def test_the_factors_interval_holds_with_rare_factors(size):
    rng = np.random.default_rng(0)
    shares, recall = np.geomspace(0.4, 0.005, 24), np.linspace(0.9, 0.5, 24)
    truth = recall.mean()  # as many false alarms as misses, so each factor's F1 is its recall

    def side(matrix):
        return {
            str(n): Answer(Labels(factors=tuple(np.compress(row, FACTORS))), str(n))
            for n, row in enumerate(matrix)
        }

    covered = []
    for _ in range(40):
        gold = rng.random((size, 24)) < shares
        given = rng.random((size, 24)) < np.where(
            gold, recall, shares * (1 - recall) / (1 - shares)
        )
        low, high = summarise(Tally(side(gold), side(given))).scores["factor_f1"].interval
        covered.append((low <= truth <= high, high - low))
    held, width = np.mean(covered, 0)
    assert held >= 0.95 and width < 4 / size**0.5


def test_a_table_stays_text_in_latex_and_in_a_spreadsheet():
    table = tables.Table("50% & more", ["a_b", "n"], [["\\input{x}", "-0.5"], ["=1+1", "[1]"]])
    assert r"\textbackslash{}input\{x\} & -0.5 \\" in as_latex(
        table
    ) and r"50\% \& more" in as_latex(table)
    assert as_cells(table).splitlines()[1:] == ["\\input{x}\t-0.5", "'=1+1\t[1]"]


def test_checks_stand_out_by_neither_their_place_nor_having_been_met(project):
    posts(project, 16, level="Ideation")
    posts(project, 30)
    draw_set(project, "Tasks", 30, 0, "Lead", without_gold=True)
    tasks, checks = find_group(project, Kind.SET, "Tasks").posts(), []
    for name in ("One", "Two"):
        (path,) = deal(project, name, tasks, checks=8)
        checks += find_group(project, Kind.ROUND, name).posts(Role.CHECK)
    with Project(path, KEY) as packet:
        order = [int(post.id[1:]) for post in packet.posts(packet.all_keys()).values()]
    assert sorted(checks) == list(range(1, 17)) and order != sorted(order)


def test_a_hidden_factor_counts_only_in_the_score_over_all_24():
    seen, hidden = FACTORS[:2]
    codebook = with_entry(BUILT_IN, "factors", replace(BUILT_IN.entries[hidden], hidden=True))
    gold, model = ({"p": Answer(Labels(factors=f), "p")} for f in ((seen,), (seen, hidden)))
    summary = summarise(Tally(gold, model), codebook)
    assert (summary.factor_f1_used.value, summary.factors_used) == (1, 1)
    assert summary.scores["factor_f1"].value == pytest.approx(1 / 24)
    assert hidden in tables.absent_note(summary) and hidden not in str(
        tables.classes_table(summary)
    )


def test_four_hits_do_not_make_a_factor_certain():
    both = {f"p{n}": Answer(Labels(factors=FACTORS[: n < 4]), f"p{n}") for n in range(20)}
    assert summarise(Tally(both, both)).classes[len(Level)].f1.interval[0] < 0.8
