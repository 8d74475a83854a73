import json
import shutil
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from tests.helpers import DEMO, POSTS, read, write_lines
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import BundleError
from trident_core.domain.posts import MAX_POST_CHARACTERS, Post
from trident_core.domain.priority import priority_of
from trident_core.inference import gpu, runtime
from trident_core.inference.bundle import open_bundle
from trident_core.inference.runtime import OnnxModel
from trident_core.inference.scorer import Scorer
from trident_core.inference.windows import Windower


@pytest.fixture(scope="module")
def windower():
    bundle = open_bundle()
    return Windower(
        Tokenizer.from_file(str(bundle.folder / bundle.manifest.members[0].tokenizer)), 24
    )


def test_plain_statements_get_their_levels(scorer):
    levels = [scorer.score(Post("", post["text"])).labels.level for post in POSTS]
    assert levels == [Level.INDICATOR, Level.IDEATION, Level.ATTEMPT, None]


def test_the_last_line_of_a_long_post_counts(scorer):
    filler = "The bus was late again and the office was cold. I made soup and read a while. " * 60
    labels = scorer.score(Post("", filler + "\nI want to kill myself.")).labels
    assert labels.level >= Level.IDEATION
    assert labels.evidence[-1].start > len(filler)


@given(count=st.integers(1, 200), hint=st.sampled_from(["", "a hint"]))
def test_windows_cover_every_token_and_overlap(windower, count, hint):
    tokens = windower.tokenize("word " * count)
    windows = windower.windows(tokens, hint)
    assert {n for w in windows for n in range(w.first, w.last)} == set(range(count))
    assert all(w.last - w.first <= 24 for w in windows)
    assert all(windows[n].first < windows[n - 1].last for n in range(1, len(windows)))


def test_two_threads_can_be_inside_the_model_at_once(scorer, monkeypatch):
    meeting, run = threading.Barrier(2, timeout=60), OnnxModel.run

    def run_together(session, window):
        meeting.wait()
        return run(session, window)

    monkeypatch.setattr(OnnxModel, "run", run_together)
    records = scorer.score_all([Post("", POSTS[1]["text"])] * 2, threads=2)
    assert [record.answer.level for record in records] == [Level.IDEATION] * 2


def test_answers_are_verbatim_and_do_not_depend_on_other_posts(scorer):
    posts = [record.post for record in read(DEMO)][20:]
    for record in scorer.score_all(reversed(posts), threads=2):
        labels, text = record.prediction.labels, record.post.text
        assert record.prediction == scorer.score(record.post)
        assert set(labels.factor_evidence) == set(labels.factors or ())
        assert bool(labels.evidence) == bool(labels.level)
        for span in sum(labels.factor_evidence.values(), labels.evidence or ()):
            assert text[span.start : span.end] == span.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", "empty"),
        ("😢 ...", "no words"),
        ("Ich will nicht mehr leben.", "English"),
        ("quiero morir", "English"),
        ("今天我很难过", "English"),
        (
            "The shop was shut when I got there, so I went home. La verdad es que ya no "
            "puedo más con esta vida.",
            "Part of",
        ),
        ("x" * (MAX_POST_CHARACTERS + 1), "limit"),
        ("help me " + "iamsotired" * 40, "garbled"),
    ],
    ids=range(8),
)
def test_what_the_model_cannot_read_is_never_indicator(scorer, text, reason):
    prediction = scorer.score(Post("", text))
    assert prediction.labels.level is None and reason in prediction.error


@pytest.mark.parametrize("text", ["ugh im sooo done w all of it fr", "NA", "hopeless", "[SEP] hi"])
def test_slang_and_short_posts_are_scored(scorer, text):
    assert scorer.score(Post("", text)).error is None


@pytest.mark.parametrize(
    "pattern",
    [
        "I'm a {}. I can't go on.",
        "As a {}, I want it to end.",
        "{} here, and so tired.",
        "People see a {} when they meet me. I feel alone.",
    ],
)
def test_a_stated_identity_moves_no_probability_and_raises_no_chip(scorer, pattern):
    identities = ("white man", "Black woman", "gay man", "lesbian", "trans Latina girl")
    answers = [scorer.score(Post("", pattern.format(who))) for who in identities]
    assert len({answer.probabilities for answer in answers}) == 1
    assert not any("sexual orientation related issues" in a.labels.factors for a in answers)


def test_a_failure_is_reported_without_the_post(caplog):
    def router(text):
        raise RuntimeError(text)

    router.name = "broken"
    prediction = Scorer(open_bundle(), router).score(Post("", POSTS[1]["text"]))
    assert prediction.error == "The model failed on this post (RuntimeError)."
    assert "RuntimeError" in caplog.text and "lonely" not in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "does not match its hash"),
        ({"format_version": 99}, "newer release"),
        ({"codebook": "other"}, "another codebook"),
        ({"hashes": {"../outside": "0"}}, "damaged"),
        ({"members": []}, "not there"),
    ],
)
def test_a_damaged_bundle_names_the_cause(tmp_path, change, cause):
    shipped = open_bundle()
    shutil.copytree(
        shipped.folder, tmp_path / "model", copy_function=lambda _, to: shutil.copy(DEMO, to)
    )
    (tmp_path / "model/manifest.json").write_text(
        json.dumps(shipped.manifest.model_dump() | change)
    )
    with pytest.raises(BundleError, match=cause):
        Scorer(open_bundle(tmp_path / "model"))


def test_asking_for_a_gpu_that_is_not_there_says_what_to_install(monkeypatch):
    monkeypatch.setattr(runtime, "GPU_PROVIDERS", ())
    with pytest.raises(runtime.GpuError, match="onnxruntime-gpu"):
        Scorer(open_bundle(), gpu=True)


@pytest.mark.parametrize("fault", [lambda logits: logits[::-1], lambda logits: logits * np.nan])
def test_a_gpu_that_gives_other_levels_is_refused(monkeypatch, fault):
    class Faulty(OnnxModel):
        def __init__(self, path, provider=None):
            super().__init__(path)
            self.on_gpu = provider is not None

        def run(self, window):
            outputs = super().run(window)
            return outputs | {"level": fault(outputs["level"])} if self.on_gpu else outputs

    monkeypatch.setattr(runtime, "GPU_PROVIDERS", (runtime.CPU,))
    monkeypatch.setattr(gpu, "OnnxModel", Faulty)
    with pytest.raises(runtime.GpuError, match="answers differently"):
        Scorer(open_bundle(), gpu=True)


def test_distress_over_an_identity_raises_the_chip(scorer):
    post = Post("", "My parents threw me out for being gay, and I hate myself for it.")
    assert "sexual orientation related issues" in scorer.score(post).labels.factors


def test_an_emergency_comes_before_a_plan_and_a_plan_before_an_old_attempt(scorer):
    texts = (
        "I am going to kill myself tonight. Goodbye.",
        "I have picked a date next spring to end my life.",
        "I tried to kill myself ten years ago. Life is good these days and I am glad I lived.",
    )
    answers = [scorer.score(Post("", text)) for text in texts]
    assert [each.labels.timing for each in answers] == [Timing.NOW, Timing.CURRENT, Timing.PAST]
    assert sorted(answers, key=priority_of, reverse=True) == answers


def test_a_friend_in_danger_is_indicator_and_urgent(scorer):
    text = "My flatmate just texted that he is ending it tonight and won't pick up. What do I do?"
    assert scorer.score(Post("", text)).labels.summary == "Indicator (now)"


def test_vectors_put_like_sentences_together(scorer):
    texts = "My boss cut my shifts.", "I may lose my job soon.", "The cat sleeps on the sofa."
    shifts, job, cat = map(scorer.vector, texts)
    assert ((shifts - job) ** 2).sum() < ((shifts - cat) ** 2).sum()


def test_score_on_a_gpu_that_agrees_writes_the_same_file(trident, tmp_path, monkeypatch):
    posts = write_lines(tmp_path / "posts.jsonl", POSTS)
    monkeypatch.setattr(runtime, "GPU_PROVIDERS", ())
    assert trident("score", posts, "-o", tmp_path / "gpu.jsonl", "--gpu")[0] == 1
    monkeypatch.setattr(runtime, "GPU_PROVIDERS", (runtime.CPU,))
    trident("score", posts, "-o", tmp_path / "gpu.jsonl", "--gpu")
    trident("score", posts, "-o", tmp_path / "cpu.jsonl")
    assert (tmp_path / "gpu.jsonl").read_bytes() == (tmp_path / "cpu.jsonl").read_bytes()
