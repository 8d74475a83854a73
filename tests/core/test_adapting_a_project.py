"""What a project teaches, the vectors that it keeps, and adopting a model or going back."""

import time
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import PASSPHRASE, POSTS, add, copy_of, decide, exported, rule, suggest
from tests.pets import CODEBOOK, PETS, WITH_A_PET, pet_rows
from trident_core.adapting.projects import Gathered, adopt, go_back
from trident_core.adapting.second_look import SecondLook
from trident_core.adapting.teaching import ONLY_CONFIRMED, teaching_of
from trident_core.decision.heads import Layer
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Prediction
from trident_core.domain.posts import Post
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.project import vectors
from trident_core.project.codebooks import change_codebook
from trident_core.project.erasure import erase_posts
from trident_core.project.exposure import taught_keys
from trident_core.project.packets import split_into_packets
from trident_core.project.store import Project
from trident_core.review.intents import AddFactor, Confirm, SetLevel
from trident_core.review.queue import QueueFilter, QueueIndex
from trident_core.review.session import ReviewSession

BASE = open_bundle().id
EMERGENCY = {"id": "emergency", "text": "I am going to kill myself tonight."}


def quietly(*_):
    pass


def taught(project, key=1):
    return teaching_of(project.case(key), project.codebook)


@pytest.fixture
def ana(project):
    """Her session, with one post that the model suggests is Indicator."""
    add(project, POSTS[:1])
    suggest(project, 1, "Indicator")
    return ReviewSession(project, "Ana")


def test_a_suggestion_that_was_only_confirmed_weighs_less(ana):
    ana.perform(1, SetLevel(Level.IDEATION))
    ana.perform(1, Confirm())
    assert taught(ana.project).weights == {Layer.LEVEL: 1, Layer.FACTORS: ONLY_CONFIRMED}


def test_a_blind_label_weighs_fully_though_it_agrees(ana):
    ana.set_blind(True)
    ana.perform(1, SetLevel(Level.INDICATOR))
    ana.perform(1, Confirm())
    assert set(taught(ana.project).weights.values()) == {1}


def test_a_screened_post_teaches_nothing(ana):
    ana.screen([1])
    assert ana.case(1).standing.screenings and taught(ana.project) is None


def test_a_draft_teaches_nothing(ana):
    ana.perform(1, AddFactor("hopelessness"))
    assert taught(ana.project) is None


def test_a_ruling_teaches_in_place_of_the_decision(ana):
    decide(ana.project, 1, "Ben", "Attempt")
    rule(ana.project, 1, "Ideation")
    assert taught(ana.project).answer.labels.level is Level.IDEATION


def test_a_post_confirmed_before_a_factor_existed_does_not_lack_it(ana):
    ana.perform(1, Confirm())
    change_codebook(ana.project, CODEBOOK, "Lead")
    assert taught(ana.project).answer.has(PETS) is None


def test_confirming_it_again_says_that_it_lacks_the_factor(ana):
    ana.perform(1, Confirm())
    change_codebook(ana.project, CODEBOOK, "Lead")
    ana.perform(1, Confirm())
    assert taught(ana.project).answer.has(PETS) is False


@pytest.fixture(scope="module")
def features(scorer):
    return scorer.score_with_features(Post("", "As a gay man I feel so alone."))[1]


def test_stored_vectors_come_back_as_they_were(ana, features):
    vectors.save_features(ana.project, BASE, {1: features})
    stored = vectors.load_features(ana.project, BASE)[1]
    assert not np.array_equal(stored.written, stored.neutral)
    for name, values in vars(features).items():
        assert getattr(stored, name) == pytest.approx(values, abs=0.01)


def test_vectors_are_erased_with_their_author(ana, features):
    vectors.save_features(ana.project, BASE, {1: features})
    erase_posts(ana.project, [1], "Lead")
    assert features.written.astype("<f2").tobytes()[:64] not in ana.project.path.read_bytes()


def test_vectors_are_encrypted(tmp_path, features):
    with Project(tmp_path / "own.trident", PASSPHRASE, create=True) as project:
        add(project, POSTS[:1])
        vectors.save_features(project, BASE, {1: features})
    assert features.written.astype("<f2").tobytes()[:64] not in project.path.read_bytes()


def test_the_pool_is_bounded_and_spares_labelled_posts(project, features, monkeypatch):
    monkeypatch.setattr(vectors, "MOST_UNLABELLED", 2)
    add(project, POSTS)
    vectors.save_features(project, BASE, {1: features}, labelled=True)
    vectors.save_features(project, BASE, dict.fromkeys([1, 2, 3, 4], features))
    assert sorted(vectors.load_features(project, BASE)) == [1, 3, 4]


def finish_scoring(session):
    deadline = time.monotonic() + 120
    while session.scoring.running and time.monotonic() < deadline:
        session.scoring.tick()
        time.sleep(0.01)
    assert not session.scoring.running


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """A scored project with gold for a factor, and what was learnt from it."""
    with Project(tmp_path_factory.mktemp("pets") / "p.trident", None, create=True) as project:
        change_codebook(project, CODEBOOK, "Lead")
        add(project, [*pet_rows()[:9], {"id": "kitten", "text": WITH_A_PET}, EMERGENCY])
        session = ReviewSession(project, "Ana")
        session.use_model(None)
        finish_scoring(session)
        yield project, Gathered(project, open_bundle(), quietly).improve([PETS], quietly)


@pytest.fixture
def adopted(learnt, tmp_path):
    """A session just after adopting, in which nothing is scored again yet."""
    with copy_of(learnt[0], f"{tmp_path.name}.trident") as project:
        adopt(project, open_bundle(), learnt[1].outcome, "Ana", None)
        session = ReviewSession(project, "Ana")
        session.scoring.hold(True)
        session.use_model(None)
        yield session
        session.scoring.stop()


def test_scoring_leaves_the_vectors_so_that_learning_reads_no_post(learnt, monkeypatch):
    monkeypatch.setattr(Scorer, "features_of_all", None)
    Gathered(learnt[0], open_bundle(), None)


def test_the_posts_offered_are_unlabelled(learnt):
    assert sorted(learnt[1].offered) == [10, 11]


def test_a_factor_added_after_every_post_was_reviewed_can_be_learnt(project):
    rows = pet_rows()[:9]
    add(project, [{"text": row["text"]} for row in rows])
    for key in range(1, 10):
        decide(project, key, "Ana", "Indicator")
    change_codebook(project, CODEBOOK, "Lead")
    for key in (1, 2, 3):
        ReviewSession(project, "Ana").perform(key, AddFactor(PETS))
    learnt = Gathered(project, open_bundle(), quietly).improve([PETS], quietly)
    assert learnt.outcome.changed and sorted(learnt.offered) == [4, 5, 6, 7, 8, 9]


def test_the_posts_that_taught_a_model_are_recorded(adopted):
    assert taught_keys(adopted.project, adopted.model) == set(range(1, 10))


def test_an_emergency_stays_first_while_it_waits_to_be_scored_again(adopted):
    assert len(adopted.index.waiting()) == 11
    assert adopted.queue(QueueFilter())[0] == 11 and adopted.case(11).labels.urgent


def test_an_export_names_the_model_that_gave_each_answer(adopted):
    assert exported(adopted.project)["emergency"]["model"]["model_name"] == BASE


def test_an_adopted_model_scores_every_post_again(adopted):
    adopted.scoring.hold(False)
    finish_scoring(adopted)
    assert adopted.case(10).prediction.own_factors == {PETS}
    assert not adopted.project.settings.stand_ins


@pytest.mark.parametrize("blind", [False, True])
def test_an_adopted_model_travels_in_a_packet_unless_that_is_blind(adopted, tmp_path, blind):
    key = f"x'{'ab' * 32}'"
    (path,) = split_into_packets(
        adopted.project, [10], ["Ben"], 0, tmp_path, key, "Ana", blind=blind
    )
    with Project(path, key) as packet:
        assert bool(packet.settings.adaptations) is not blind
        if not blind:
            session = ReviewSession(packet, "Ben")
            session.use_model(None)
            finish_scoring(session)
            session.scoring.stop()
            assert session.case(1).prediction.own_factors == {PETS}


def test_going_back_needs_no_scoring(adopted):
    go_back(adopted.project, "Ana")
    adopted.use_model(None)
    assert (adopted.model, len(adopted.index.waiting())) == (BASE, 0)


def test_heads_are_not_used_with_another_model(adopted):
    (adaptation,) = adopted.project.settings.adaptations
    adopted.project.change_settings(adaptations=[adaptation.model_copy(update={"base": "old"})])
    adopted.use_model(None)
    assert adopted.model == BASE


def doubted(project, chances, severe):
    """Posts that the model gives as Indicator with these doubts. Gold has the first as Attempt."""
    levels = ["Attempt"] * severe + ["Indicator"] * (len(chances) - severe)
    add(project, [{"text": f"post {n}", "level": level} for n, level in enumerate(levels)])
    calm = Prediction(Labels(Level.INDICATOR))
    answers = (replace(calm, probabilities=(1 - each, each, 0, 0)) for each in chances)
    project.save_predictions("m", dict(enumerate(answers, 1)))
    return QueueIndex(project, "m", "Ana")


def test_the_second_look_catches_the_chosen_share_with_the_least_work(project):
    index = doubted(project, [0.2] * 8 + [0.02, 0.001] + [0.03, 0.01], severe=10)
    look = SecondLook(index)
    project.change_settings(sensitivity=look.catching(90))
    workload = look.workload(project.settings.sensitivity.threshold)
    assert (workload.caught, workload.second_looks, index.second_look.sum()) == (9, 10, 10)


def test_a_sites_threshold_is_there_after_reopening(project):
    project.change_settings(sensitivity=SecondLook(doubted(project, [0.25] * 10, 10)).catching(100))
    with copy_of(project, "again.trident") as again:
        assert again.settings.sensitivity.threshold == 0.25


def test_a_few_severe_posts_cannot_set_the_threshold(project):
    with pytest.raises(InputError, match="the project has 2"):
        SecondLook(doubted(project, [0.2] * 3, severe=2)).catching(90)
